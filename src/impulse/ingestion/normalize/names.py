"""A channel's name and unit, spelled the same way in every file."""

import re
import unicodedata
from functools import lru_cache

_SCALED = "m|g|s|l|v|a|w|j|n|pa|hz|bar|wh|ah|as|va|var|nm|ohms?|Ω|t|f|h|c|k|b|bit|byte|mol|lx|s(?:ec)?"
_PLAIN = (
    r"%|‰|°\s?[cfk]?|℃|deg(?:rees?)?[ _]?[cfk]?|celsius|fahrenheit|kelvin|rad|rpm|rps|rev|u|min|hr|d|mph|kph|kmh|kts?|"
    r"mi|miles?|ft|in|inhg|mmhg|psi[ag]?|atm|lbs?|lbf|hp|ps|gal|mpg|ppm|dba?|cc|afr|lambda|counts?|bits|ticks|"
    r"(?:milli|micro|nano)?seconds?|secs|minutes?|hours?|volts?|amps?|amperes?|watts?|newtons?|met(?:er|re)s?|"
    r"lit(?:er|re)s?|percent|pct|tr|vdc|vac|yr|100\s?km"
)
_FACTOR = rf"(?:{_PLAIN}|[numµμckhg]?(?:{_SCALED}))(?:\^-?[1-4]|-[1-3]|(?<=[ms])[23]|[²³])?"
_UNIT = re.compile(rf"-|(?:1?/)?{_FACTOR}(?:\s?[/*·.-]\s?{_FACTOR}){{0,4}}|[hms:.0fx]*h:m[hms:.0fx]*", re.IGNORECASE)
# Loggers also write "[%)".
_BRACKETS = re.compile(r"(.*?[^\s_/])([\s_/]*)(?:\[([^\[\]]*)[\])]|\(([^()]*)[)\]])", re.DOTALL)
_AFTER_COMMA = re.compile(r"([^,(]+), (%|[^\s,(]{2,})( \(.*\))?")
_CAPITALS = {"AH", "DB", "FT", "HP", "HZ", "KG", "KM", "KN", "KV", "KW", "MA", "MM", "MS", "MV", "MW", "NM", "PS", "VA"}
_WIDE_BRACKETS = str.maketrans("\uff08\uff09\uff3b\uff3d", "()[]")
_MAYBE_ENCODED_TWICE = re.compile(r"[\xc2-\xf4][^\0-\x7f]|[ÂÃ] ")  # Else ftfy, which is slow to import, has no work.
_BLANK = re.compile(r" *[\r\n]+ *|[\xa0\u2007\u202f]")
# A slash also parts paths and ratios, so only symbols that are spelled exactly count after one.
_SYMBOL = (
    r"(?:[nuµμmckhMG]?(?:[VAWNJsmgΩlL]|Ohm|Hz|Pa|Ah|Wh|Nm|VA|bar|mol)|[pnuµμm][FH]|[µμm][TS]|[Kh%]|°[CF]?|degC?|rad|"
    r"min|sec|rpm|psi|mph|ppm|dB)(?:\^?-?[1-3]|[²³])?"
)
_AFTER_SLASH = re.compile(rf"([^/].*?) ?/ ?((?:1/)?{_SYMBOL}(?:[/.·* ]{_SYMBOL}){{0,3}})")
_RATIO = re.compile(rf"[ND]/A|[SP]/N|[HS]/W|(?:[^/]*[ _])?(?:(?=[^/]{{2}}){_SYMBOL}/|[NWJg]/(?:[cm]?[mlL]|kg)).*")
_PER_TIME = re.compile(r"(?:[nuµμm]?s|sec|min|h)(?:\^?[23]|[²³])?")
_DURATION = re.compile(r"(?i:time|zeit|temps|dauer|duration|period|elapsed|delay)|^[dΔ]?t(?:$|[_ \d])")
_LONGEST = 1000


@lru_cache(maxsize=4096)
def looks_like_unit(text: str) -> bool:
    """Tell whether the text is made of common units.

    >>> [looks_like_unit(text) for text in ("km/h", "m/s^2", "°C", "Trigger", "HR")]
    [True, True, True, False, False]
    """
    is_initials = re.fullmatch("[A-Z]{2}", text) and text not in _CAPITALS
    return len(text) < 30 and not is_initials and bool(_UNIT.fullmatch(text))


def repair(text: str) -> str:
    """Undo UTF-8 that was read as Windows text and saved again. Line breaks and no-break spaces become blanks.

    >>> repair("Â°C "), repair("Ã\\x82Â°C"), repair("Öl\\xa0kalt")
    ('°C', '°C', 'Öl kalt')
    """
    if _MAYBE_ENCODED_TWICE.search(text):
        import ftfy

        text = ftfy.fix_encoding(text, replace_lossy_sequences=False)
    return _BLANK.sub(" ", unicodedata.normalize("NFC", text).strip().strip("\0\ufeff"))


@lru_cache(maxsize=4096)
def name_and_unit(label: str, declared: str | None = None) -> tuple[str, str | None]:
    """Take the unit off a label. An index stays, and so do round brackets around anything but a common unit.

    >>> name_and_unit("Speed [km/h]"), name_and_unit("Speed (km/h)", "m/s")
    (('Speed', 'km/h'), ('Speed', 'm/s'))
    >>> name_and_unit("Speed (FL)"), name_and_unit("cell[3]", "V")
    (('Speed (FL)', None), ('cell[3]', 'V'))
    >>> name_and_unit("Ucell/V"), name_and_unit("engine/rpm_limit")
    (('Ucell', 'V'), ('engine/rpm_limit', None))
    """
    label, unit = repair(label).translate(_WIDE_BRACKETS), repair(declared or "").strip("-")
    match = _BRACKETS.fullmatch(label) if label.endswith(("]", ")")) and len(label) < _LONGEST else None
    if match:
        name, blank, square, round_ = match.groups()
        inside = repair(round_ if square is None else square)
        has_own = unit not in ("", inside)
        if square is None:
            # With another unit declared, "Cell (A)" and "Cell (B)" are two sensors.
            is_unit = inside == unit or (looks_like_unit(inside) and not (has_own and inside.isalpha()))
        else:
            is_index = re.fullmatch(r"[\d, ]+", inside)
            is_unit = not is_index and (bool(blank) or not has_own or looks_like_unit(inside))
        if is_unit:
            return name, (unit if has_own else inside.strip("-")) or None
    if len(label) < _LONGEST and not unit and (match := _AFTER_COMMA.fullmatch(label)) and looks_like_unit(match[2]):
        return match[1] + (match[3] or ""), match[2]
    if len(label) < _LONGEST and (match := _AFTER_SLASH.fullmatch(label)) and unit in ("", match[2]):
        is_rate = _PER_TIME.fullmatch(match[2]) and not _DURATION.search(match[1])  # "Pulses/s" is no time.
        if not is_rate and not _RATIO.fullmatch(label):
            return match[1], match[2]
    return label, unit or None


@lru_cache(maxsize=4096)
def words(name: str) -> str:
    """Return a name in lower case with single blanks.

    >>> words("TimeStamp_ms"), words("TimeUS")
    ('time stamp ms', 'time us')
    """
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).strip().lower()
