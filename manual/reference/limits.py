"""Fills limits.md. In it, `{module.NAME}` is a constant below `impulse`, and `{module.NAME MiB}` one in bytes."""

import re
from pathlib import Path

from manual.reference import source

_BYTES = {"": 1, " MiB": 2**20, " GiB": 2**30}


def limits() -> str:
    text = Path(__file__).with_suffix(".md").read_text(encoding="utf-8").strip()
    return re.sub(r"\{([\w.]+)( [MG]iB|)\}", _filled, text)


def _filled(place: re.Match[str]) -> str:
    count, rest = divmod(source.number(place[1]), _BYTES[place[2]])
    assert not rest, place[0]
    return f"{count:,}{place[2]}"
