"""The published JSON Schema."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from impulse.cli.main import main
from tests.support.configs import MEASUREMENT_ID, QUICK, RENAMED_AND_FILTERED, SOURCE, reading

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/impulse-config.schema.json").read_text())


def tidied(text):
    """Pydantic before 2.11 leaves this default out."""
    default = "additionalProperties", True
    return json.loads(text, object_pairs_hook=lambda pairs: dict(pair for pair in pairs if pair != default))


def test_it_is_current(capsys):
    assert main(["schema"]) == 0
    assert tidied(capsys.readouterr().out) == tidied(json.dumps(SCHEMA)), (
        "Run: impulse schema > docs/impulse-config.schema.json"
    )
    Draft202012Validator.check_schema(SCHEMA)


@pytest.mark.parametrize(
    ("sections", "valid"),
    [
        (QUICK, True),
        (RENAMED_AND_FILTERED, True),
        (MEASUREMENT_ID, True),
        (reading(project_id=7, channels={"filters": {"live": True}}), True),
        ({"$schema": "x.json", "query_engine": {"batch_size": 5}}, True),
        ({"query_engine": {"solver": "Mine", "solver_config": {"mine": 1}}}, True),
        ({"query_engine": {"solver_config": {"mine": 1}}}, False),
        ({"query_engine": {"max_channels_per_batch": 0}}, False),
        ({"container_filters": {"tag_filter": []}}, False),
        ({"unity_sink": {"catalog": "a", "table_prefix": "b"}}, False),
        ({"calculated_channels": {"kpis": ["std"]}}, False),
    ],
)
def test_it_tells_good_configs_from_bad(sections, valid):
    assert Draft202012Validator(SCHEMA).is_valid({"source": SOURCE} | sections) == valid
