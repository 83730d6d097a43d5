"""Which texts of a value table, in a DBC or an MDF file, say that a signal has no value.

## Codes that are no value

A CAN database or an MDF table can give a code a text, such as 255 = "SNA". Such a reading is stored as NaN, so that it
counts in no maximum, mean or histogram. But a state machine's "Error" is a state, so the kind of signal decides:

- **In a measurement**, codes are NaN whose text speaks of an error or of "not available". So are those but 0 that are
  called "Init", "Unknown", "Undefined", "Not installed" or "Not supported". 0 = "Stopped" is kept; 254 = "Sensor error"
  and 255 = "SNA" are NaN.
- **In a list of states**, codes are NaN whose text has "SNA", or says no more than "not available". The latter is kept
  if the table also has "Available" or "Valid". 0 = "Idle", 1 = "Run" and 2 = "Error" are kept; 3 = "N/A" is NaN.
- **In one bit**, none is NaN.

A signal is a list of states if it has no factor other than 1 and no common unit, and its table names the code 1, or "No
error" or "OK", or two states below the top sixteenth of its codes. Any other signal is a measurement. [J1939](#j1939)
has further codes.

English and German texts are understood, in any letter case, with blanks, with `_` or joined as in `NotAvailable`. "Not
available" is also "SNA", "N/A", "Unavailable", "No data" and "Invalid"; an error is also a "Fault" or a "Failure".
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from impulse.ingestion.normalize.names import looks_like_unit, words

_NOT_AVAILABLE = (
    r"s ?n ?[av]|n ?a|(?:not ?|un)avail(?:able|ible)?|no ?(?:data(?: exists)?|signal|value)|invalid|not valid|"
    r"nicht verf\S{0,3} ?gbar|ung\S{0,3} ?ltig"
)
_ERROR = r"err|errors?|fault[sy]?|fail(?:ed|ure)?|defect(?:ive)?|defekt|\w*fehler\w*"
_NOT_YET = r"init(?:wert)?|unknown|undefined|not (?:installed|supported)|nicht verbaut"
_FILLER = rf"signal|value|data|parameter|sensor|is|or|wert|oder|{_ERROR}|{_NOT_YET}"
_NO_VALUE = re.compile(rf"\b(?:{_NOT_AVAILABLE}|{_ERROR})\b")
_NO_ERROR = re.compile(
    rf"\b(?:ok|fehlerfrei|error free|(?!{_NOT_AVAILABLE}|{_NOT_YET})(?:not?|keine?|ohne) (?:\w+ )?(?:{_ERROR}))\b"
)
_NOTHING_MORE = re.compile(rf"(?:(?:{_FILLER}) )*(?:{_NOT_AVAILABLE})(?: (?:{_FILLER}|{_NOT_AVAILABLE}))*")
_AVAILABLE = re.compile(rf"(?:(?:{_FILLER}) )*(?:avail(?:able)?|valid|verf\S+gbar|g\S+ltig)(?: (?:{_FILLER}))*")
_NO_UNITS = ("", "-", "n/a", "na", "bit", "bits")


def says_no_value(text: str) -> bool:
    """Tell whether a text speaks of an error or of a value that is not available.

    >>> [says_no_value(text) for text in ("Signal_Not_Available", "N/A", "SensorError", "No error", "Default")]
    [True, True, True, False, False]
    """
    return bool(_NO_VALUE.search(words(text))) and not _NO_ERROR.search(words(text))


@lru_cache(maxsize=4096)
def without_value(table: tuple[tuple[float | None, str], ...], unit: str, bits: int, is_scaled: bool) -> list[bool]:
    """Tell for each code and text of a signal's table whether it stands for no value.

    Beside measured values, any error does. In a list of states an error is a state, and only "not available" does.

    >>> without_value(((254, "Error"), (255, "SNA")), "km/h", 8, False)
    [True, True]
    >>> without_value(((0, "Idle"), (1, "Run"), (2, "Error"), (3, "SNA")), "", 8, False)
    [False, False, False, True]
    """
    if bits == 1:
        return [False] * len(table)
    texts = [text for _, text in table]
    # A 0 that is called "Init" is often a reading as well.
    flagged = [says_no_value(text) or bool(code and re.fullmatch(_NOT_YET, words(text))) for code, text in table]
    states = [code for (code, text), flag in zip(table, flagged, strict=True) if text and not flag]
    lists_states = (
        # A measurement has its special codes, such as "Overrange", at the top of its range.
        sum(code is not None and code < 2**bits * 15 / 16 for code in states) > 1
        or any(code == 1 for code, _ in table)
        or any(_NO_ERROR.search(words(text)) for text in texts)
    )
    is_measured = is_scaled or (unit.lower() not in _NO_UNITS and looks_like_unit(unit))
    return _not_available(texts) if lists_states and not is_measured else flagged


def _not_available(texts: Sequence[str]) -> list[bool]:
    """Find the states that say nothing but "not available". Beside "available" or "valid", that too is a state."""
    # Some makers begin each text with the signal's name.
    columns = zip(*(words(text).split() for text in texts if text), strict=False)
    shared = len(list(takewhile(lambda column: len(column) > 1 and len(set(column)) == 1, columns)))
    states = [" ".join(words(text).split()[shared:]) for text in texts]
    has_opposite = any(_AVAILABLE.fullmatch(state) for state in states)
    return ["sna" in state.split() or (not has_opposite and bool(_NOTHING_MORE.fullmatch(state))) for state in states]
