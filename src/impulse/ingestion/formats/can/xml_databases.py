"""Rewriting ARXML and KCD for cantools, where it would refuse a whole file or give wrong values in silence."""

import re
from collections.abc import Iterator
from copy import deepcopy
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

# cantools has a text for one code only, so the text carries the number of its codes, and whether they are invalid.
_MARKED = re.compile(r"(.*)\ue000(\d+)(!?)", re.DOTALL)
_UNDERSTOOD = (None, "IDENTICAL", "LINEAR", "TEXTTABLE", "BITFIELD_TEXTTABLE", "SCALE_LINEAR_AND_TEXTTABLE")
_TOO_MANY_BITS = "65"  # Such a signal loads, and is named as not decodable.


def label_range(marked: str) -> tuple[str, int, bool]:
    """Return a label's text, the number of codes that have it, and whether the file calls them invalid."""
    found = _MARKED.fullmatch(marked)
    return (found[1].strip(), int(found[2]), bool(found[3])) if found else (marked.strip(), 1, False)


def _marked(text: str, count: int, is_invalid: bool = False) -> str:
    return f"{text}\ue000{max(count, 0)}" + "!" * is_invalid


def tidy_kcd(content: bytes, _encoding: str | None) -> str:
    root = fromstring(content)
    for label in root.iterfind(".//{*}LabelSet/*"):
        first, last = (int(label.get("value") or label.attrib[end]) for end in ("from", "to"))
        text = _marked(label.attrib["name"], last - first + 1, label.get("type") in ("invalid", "error"))
        label.tag, label.attrib = label.tag.removesuffix("Group"), {"value": str(first), "name": text}
    return tostring(root, "unicode")


def tidy_arxml(content: bytes, _encoding: str | None) -> str:
    root = fromstring(content)
    named = dict(_by_path(root, ""))
    unusable = {method for method in root.iterfind(".//{*}COMPU-METHOD") if not _tidy_conversion(method)}
    for signal in (*root.iterfind(".//{*}I-SIGNAL"), *root.iterfind(".//{*}SYSTEM-SIGNAL")):
        _tidy_signal(signal, named, unusable)
    for mappings in root.iterfind(".//{*}PDU-TO-FRAME-MAPPINGS"):
        # cantools takes one PDU, and takes it to begin with the frame.
        if len(mappings) > 1 or int(mappings.findtext(".//{*}START-POSITION") or 0) > 7:
            mappings.clear()
    return tostring(root, "unicode")


def _by_path(parent: Element, path: str) -> Iterator[tuple[str, Element]]:
    for element in parent:
        name = element.findtext("{*}SHORT-NAME") if len(element) else None
        if name:
            yield f"{path}/{name}", element
        if len(element) and not (name and parent.tag.endswith("}ELEMENTS")):
            yield from _by_path(element, f"{path}/{name}" if name else path)


def _tidy_conversion(method: Element) -> bool:
    """Tell whether it is one straight line, with or without texts. cantools is kept from any other."""
    scales, category = method.findall("{*}COMPU-INTERNAL-TO-PHYS//{*}COMPU-SCALE"), method.find("{*}CATEGORY")
    lines = {_coefficients(scale) for scale in scales if scale.find(".//{*}VT") is None}
    kind = None if category is None else category.text
    if kind in ("IDENTICAL", "BITFIELD_TEXTTABLE") or (not scales and kind in _UNDERSTOOD):
        return method.find("{*}COMPU-PHYS-TO-INTERNAL") is None or kind != "LINEAR"
    is_usable = bool(scales) and len(lines) <= 1 and all(tuple(map(len, line)) == (2, 1) for line in lines)
    category = _child(method, "CATEGORY") if category is None else category
    category.text = "SCALE_LINEAR_AND_TEXTTABLE" if is_usable else "IDENTICAL"
    for scale in scales:
        text, lower, upper = (scale.find(f".//{{*}}{tag}") for tag in ("VT", "LOWER-LIMIT", "UPPER-LIMIT"))
        if text is not None and lower is not None and upper is not None and lower.text != upper.text:
            first, last = _limit(lower, 1), _limit(upper, -1)
            text.text, lower.text, upper.text = _marked(text.text or "", last - first + 1), str(first), str(first)
    return is_usable


def _coefficients(scale: Element) -> tuple[tuple[str | None, ...], ...]:
    """A scale with neither a text nor a constant leaves the number as it is."""
    if scale.find("{*}COMPU-RATIONAL-COEFFS") is None and scale.find("{*}COMPU-CONST") is None:
        return ("0", "1"), ("1",)
    parts = (scale.iterfind(f".//{{*}}COMPU-{part}/{{*}}V") for part in ("NUMERATOR", "DENOMINATOR"))
    return tuple(tuple(value.text for value in part) for part in parts)


def _limit(limit: Element, inward: int) -> int:
    text = (limit.text or "").strip().lower()
    number = int(text, 0) if text.startswith(("0x", "0b")) else int(max(min(float(text), 2.0**64), -(2.0**63)))
    return number + inward * (limit.get("INTERVAL-TYPE") == "OPEN")


def _tidy_signal(signal: Element, named: dict[str, Element], unusable: set[Element]) -> None:
    def target(owner: Element | None, reference: str) -> Element | None:
        return None if owner is None else named.get((owner.findtext(f".//{{*}}{reference}-REF") or "").strip())

    system, own = target(signal, "SYSTEM-SIGNAL"), signal.find("{*}NETWORK-REPRESENTATION-PROPS")
    if system is not None and target(system, "COMPU-METHOD") is None and target(own, "COMPU-METHOD") is not None:
        # cantools looks for the conversion only at the system signal.
        assert own is not None
        unit = system.find(".//{*}UNIT-REF")
        system[:] = [child for child in system if not child.tag.endswith("}PHYSICAL-PROPS")]
        _child(system, "PHYSICAL-PROPS").extend(deepcopy(own))
        if unit is not None and system.find(".//{*}UNIT-REF") is None:
            system.findall(".//{*}SW-DATA-DEF-PROPS-CONDITIONAL")[0].append(unit)
    # In AUTOSAR 3, a system signal has the length, and its data type has the conversion.
    method = target(target(signal, "DATA-TYPE") if system is None else system, "COMPU-METHOD")
    base_type = target(own, "BASE-TYPE")
    is_odd = base_type is not None and base_type.findtext("{*}BASE-TYPE-ENCODING") in ("1C", "SM", "BCD-P", "BCD-UP")
    if (method in unusable or is_odd) and (length := signal.find("{*}LENGTH")) is not None:
        length.text = _TOO_MANY_BITS


def _child(parent: Element, tag: str) -> Element:
    return SubElement(parent, parent.tag.partition("}")[0] + "}" + tag)
