"""The recorded cases of the expression language, evaluated at once and through a program."""

import json
import re

import numpy as np
import pytest

from impulse import series
from tests.support.shared import SHARED, needs_shared
from tests.support.signals import channel, evaluate

pytestmark = needs_shared

FILE = SHARED / "spec" / "expression-cases.json"
CASES = json.loads(FILE.read_text()) if FILE.exists() else []
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])


def numbers(values):
    if isinstance(values, list):
        return [numbers(value) for value in values]
    return float(values) if values in ("nan", "inf", "-inf") else values


def build(fields):
    return getattr(series, fields["type"])(**{key: numbers(value) for key, value in fields.items() if key != "type"})


def check(result, expect):
    if expect["type"] in ("scalar", "array"):
        wanted = numbers(expect.get("value", expect.get("values")))
        assert np.shape(result) == np.shape(wanted)
        np.testing.assert_allclose(result, wanted, rtol=1e-9)
        return
    assert type(result).__name__ == expect["type"]
    for column in expect.keys() - {"type"}:
        actual, wanted = getattr(result, column), numbers(expect[column])
        if column == "values" and actual.dtype != object:
            np.testing.assert_allclose(actual, wanted, rtol=1e-9)
        else:
            assert actual.tolist() == wanted


def lazy_text(text):
    """Respell the two things that differ: picking from a tuple, and the signatures of the histograms."""
    if "histogram" not in text:
        return re.sub(r"\[(\d)\]$", r".apply(lambda t: t[\1])", text)
    text = text.removesuffix("[0]").replace("'time'", "weight_type='time'")
    return text.replace("histogram", "histogram_custom_weights") if re.search(r"\bw\b", text) else text


def test_there_are_cases():
    assert len(CASES) > 50


@each_case
def test_eager(case):
    check(eval(case["expr"], {name: build(fields) for name, fields in case["inputs"].items()}), case["expect"])


@each_case
def test_lazy(case):
    data, names = {}, {}
    for name, fields in case["inputs"].items():
        value = build(fields)
        if hasattr(value, "values"):
            data[name], names[name] = value, channel(name, getattr(value, "value_type", None))
        else:  # No channel holds intervals or bare points.
            names[name] = channel("none").apply(lambda _, value=value: value)
    (result,) = evaluate([eval(lazy_text(case["expr"]), names)], data)
    check(result.H if "histogram" in case["expr"] else result, case["expect"])
