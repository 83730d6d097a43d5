"""Rewriting PEAK's symbol files for cantools, which knows only version 6, and not all of its spellings."""

import re

from impulse.ingestion.normalize.encoding import decode

MAX_RANGE_IDS = 65_536

_REWRITES = {
    r"^FormatVersion=[56]\.0.*": "FormatVersion=6.0 // Version",
    r"^enum +": "Enum=",
    r"^DLC=": "Len=",
    r"^(ID=|Mux=.* \d+,\d+ +)(?=[A-F][0-9A-F]*h)": r"\g<1>0",
}
_SYMBOL = re.compile(r"(?m)^(\[.*\]).*\n(?:(?![\[{]).*\n)*|^\{.*")


def tidy_sym(content: bytes, encoding: str | None) -> str:
    text = re.sub(r"\r\n?", "\n", decode(content, encoding)).replace("\ufeff", "") + "\n"
    for pattern, replacement in _REWRITES.items():
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    # cantools makes a message for each id of a range.
    if sum(int(b, 16) - int(a, 16) + 1 for a, b in re.findall(r"(?m)^ID=(\w+)h *- *(\w+)h", text)) > MAX_RANGE_IDS:
        raise ValueError(f"its ranges have over {MAX_RANGE_IDS:,} ids, which is the limit")
    firsts: dict[str, str] = {}
    return _SYMBOL.sub(lambda symbol: _tidy_symbol(symbol[1], symbol[0], firsts), text)


def _tidy_symbol(name: str | None, text: str, firsts: dict[str, str]) -> str:
    """A multiplexed message has a block for each case. cantools takes the id and the multiplexer from the first."""
    if name is None:
        firsts.clear()
    elif (first := firsts.setdefault(name, text)) is not text:
        if _multiplexer(first) != _multiplexer(text):
            raise ValueError(f"the multiplexers of {name} lie in different bits")
        return re.sub(r"(?m)^ID=.*", "", text)
    return text


def _multiplexer(symbol: str) -> list[tuple[str, str]]:
    return re.findall(r"(?m)^Mux=.*? (\d+,\d+) +\w+(?: +-t)?( +-m)?", symbol)
