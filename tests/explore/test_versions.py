"""Listing a warehouse, and noticing that its tables have changed."""

import shutil

import pytest

import impulse
from tests.support.fleet import Fleet


def test_schemas_are_those_that_hold_silver(tmp_path):
    assert impulse.schemas(tmp_path / "nothing") == []
    Fleet(tmp_path).record(1, speed=[1, 2])
    shutil.copytree(tmp_path / "fleet/silver", tmp_path / "a-rig/raw")
    shutil.copytree(tmp_path / "fleet/silver", tmp_path / "fleet/silver copy")
    shutil.copytree(tmp_path / "fleet/silver/channels", tmp_path / "fleet/gold/channels")
    (tmp_path / "notes").write_text("")
    assert impulse.schemas(tmp_path) == ["a-rig.raw", "fleet.silver"]


def test_versions_change_with_a_table_and_when_it_is_made_anew(tmp_path):
    fleet = Fleet(tmp_path)
    assert impulse.table_versions("fleet.silver", tmp_path) == {}
    fleet.write("a", {"x": [1]})
    fleet.write("b", {"x": [1]})
    fleet.write("b", {"x": [2]})
    before = impulse.table_versions("fleet.silver", tmp_path)
    assert {table: version for table, (version, _) in before.items()} == {"a": 0, "b": 1}
    shutil.rmtree(fleet.path("a"))
    fleet.write("a", {"x": [3]})
    after = impulse.table_versions("fleet.silver", tmp_path)
    assert (after["a"] != before["a"], after["b"] == before["b"]) == (True, True)
    with pytest.raises(impulse.DefinitionError, match="not of the form"):
        impulse.table_versions("../fleet.silver", tmp_path)
