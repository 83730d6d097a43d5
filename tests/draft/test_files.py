"""Saving loses nobody's work, and a report file leads nowhere else."""

import pytest

import impulse
from tests.draft.support import HEAD


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "r.toml").write_text(f"# Mine.\n{HEAD}", "utf-8-sig", newline="\r\n")
    return path


def test_saving_changes_only_the_edited_line(path):
    before, draft = path.read_bytes(), impulse.ReportDraft.open(path)
    draft.set(("name",), "s")
    assert not draft.is_saved
    draft.save()
    assert draft.is_saved and path.read_bytes() == before.replace(b'"r"', b'"s"')


def test_a_file_that_was_not_read_is_replaced_only_on_request(path):
    draft = impulse.ReportDraft.open(path)
    (other := path.with_name("other.toml")).write_text("theirs")
    path.write_text("edited")
    assert draft.has_changed_on_disk()
    for target, message in ((None, "has been changed"), (other, "exists already")):
        with pytest.raises(impulse.OverwriteError, match=message):
            draft.save(target)
    assert (path.read_text(), other.read_text()) == ("edited", "theirs")
    draft.save(other, overwrite=True)
    assert (draft.path, impulse.Report.load(other).name) == (other, "r")


def test_a_relative_warehouse_stays_the_same_folder(path, tmp_path):
    draft = impulse.ReportDraft.open(path)
    draft.set(("warehouse",), "tables")
    draft.save(tmp_path / "below" / "r.toml")
    assert impulse.ReportDraft.open(draft.path).warehouse == str(tmp_path / "tables")


def test_no_name_leads_out_of_the_folder(path, tmp_path):
    (root := tmp_path / "root").mkdir()
    for name in ("b.toml", "deep/a.toml", ".hidden/c.toml"):
        impulse.ReportDraft(HEAD).save(root / name)
    (root / "pyproject.toml").write_text("[project]\nname = 'x'\n")
    (root / "out").symlink_to(tmp_path)
    (root / "link.toml").symlink_to(path)
    (root / "code.toml").symlink_to(root / "script.py")
    (root / "loop.toml").symlink_to(root / "loop.toml")
    folder = impulse.ReportFolder(root)
    assert folder.names() == ["b.toml", "deep/a.toml"]
    assert folder.locate("deep/../new/n.toml") == root / "new" / "n.toml"
    for name in ("../r.toml", str(path), "out/r.toml", "out/new.toml", "link.toml", "code.toml", "a.py", "", "\0.toml"):
        with pytest.raises(impulse.DefinitionError):
            folder.locate(name)


@pytest.mark.parametrize(
    "config",
    [
        "config.query_engine.measurement_db_config.warehouse = '{}'",
        """config.query_engine = {{ formula = '{{"measurement_db_config": {{"warehouse": "{}"}}}}' }}""",
    ],
)
def test_the_config_cannot_name_another_place(config, drives, tmp_path):
    draft = impulse.ReportDraft(HEAD + config.format(drives), warehouse=tmp_path)
    assert ["any folder or host" in one.message for one in draft.check().mistakes] == [True]
    for use in (draft.recordings, draft.report, draft.to_script):
        with pytest.raises(impulse.DefinitionError, match="any folder or host"):
            use()


def test_the_given_warehouse_wins_over_the_files(drives, tmp_path):
    draft = impulse.ReportDraft(f"{HEAD}warehouse = '{drives}'", warehouse=tmp_path)
    with pytest.raises(impulse.TableNotFoundError):
        draft.recordings()


def test_a_huge_file_is_refused(path):
    path.write_text("#" * (2**20 + 1))
    with pytest.raises(impulse.DefinitionError, match="1 MiB"):
        impulse.ReportDraft.open(path)
