"""Every JSON example of Impulse's configuration pages loads, and meets the published schema."""

import json
import re

import pytest
from jsonschema import Draft202012Validator

from impulse import ImpulseConfig
from impulse.report.config_schema import config_schema
from tests.query import test_db  # noqa: F401 (registers MyMeasurementDB)
from tests.support.configs import SOURCE
from tests.support.shared import SHARED, needs_shared


def examples(page):
    """Yield each object, or run of members, that starts and ends in the first column."""
    text = (SHARED / "spec" / page).read_text(encoding="utf-8")
    for found in re.findall(r'^(?:"\w+": )?\{\n.*?^\}(?!,)', text, re.MULTILINE | re.DOTALL):
        example = json.loads(found if found.startswith("{") else f"{{{found}}}")
        yield {"source": SOURCE} | ({"query_engine": example} if "solver_config" in example else example)


@needs_shared
@pytest.mark.parametrize(("page", "count"), [("configuration.txt", 8), ("custom-measurement-db.txt", 1)])
def test_examples(page, count):
    found = list(examples(page))
    assert len(found) == count
    for config in found:
        ImpulseConfig.model_validate(config)
        Draft202012Validator(config_schema()).validate(config)


@needs_shared
def test_the_python_example_registers_its_db():
    text = (SHARED / "spec/custom-measurement-db.txt").read_text(encoding="utf-8")
    code = text[text.index("from impulse_query_engine") : text.index("Override one method")]
    namespace = {}
    exec(code.replace('"MyMeasurementDB"', '"AsDocumented"'), namespace)
    engine = {"measurement_db": "AsDocumented", "measurement_db_config": {"session_table": "a.b.c"}}
    assert ImpulseConfig(source=SOURCE, query_engine=engine).db_config().configured_table_uris()[-1] == "a.b.c"
