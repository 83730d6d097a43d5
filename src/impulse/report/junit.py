"""Test results as JUnit XML, which build servers such as Jenkins and GitLab show."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from impulse.errors import StorageError
from impulse.report.replacing import replacing

# XML has no way to write most of these, not even escaped. It would turn a carriage return into a line feed.
_NOT_TEXT = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class JUnitCase(NamedTuple):
    name: str
    outcome: Literal["failure", "error", "skipped"] | None = None  # None if it passed.
    message: str = ""
    details: Sequence[str] = ()


class JUnitSuite(NamedTuple):
    name: str
    cases: Sequence[JUnitCase]


def write_junit(path: Path, suites: Sequence[JUnitSuite]) -> Path:
    """Write one file, which takes the place of the old one only once it is whole."""
    if path.is_file() and path.suffix.lower() != ".xml":
        raise StorageError(f"{path} exists and is not named like XML, so it is left as it is. Name an .xml file.")
    root = ElementTree.Element("testsuites", _counts([case for suite in suites for case in suite.cases]))
    for name, cases in suites:
        suite = ElementTree.SubElement(root, "testsuite", {"name": _text(name), **_counts(cases)})
        for case in cases:
            element = ElementTree.SubElement(suite, "testcase", classname=_text(name), name=_text(case.name), time="0")
            if case.outcome:
                outcome = ElementTree.SubElement(element, case.outcome, message=_text(case.message))
                outcome.text = _text("\n".join([case.message, *case.details]))  # GitLab shows only this.
    ElementTree.indent(root)
    with replacing(path) as draft:
        ElementTree.ElementTree(root).write(draft, encoding="utf-8", xml_declaration=True)
    return path


def _counts(cases: Sequence[JUnitCase]) -> dict[str, str]:
    found = Counter(case.outcome for case in cases)
    counts = {"tests": len(cases), "failures": found["failure"], "errors": found["error"], "skipped": found["skipped"]}
    return {name: str(count) for name, count in counts.items()} | {"time": "0"}


def _text(text: str) -> str:
    """Spell out the characters that XML cannot hold, as Python would."""
    return _NOT_TEXT.sub(lambda match: ascii(match[0])[1:-1], text)
