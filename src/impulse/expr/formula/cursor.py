"""What stands before the cursor in a formula that is still being typed."""

from typing import NamedTuple

from impulse.expr.formula.tokens import LOGIC_WORDS, MAX_LENGTH, TOKEN

_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")


class Lexeme(NamedTuple):
    kind: str  # "word", "text", "number", or "symbol", which "and", "or" and "not" are too.
    text: str
    start: int

    @property
    def ends_operand(self) -> bool:
        return self.kind != "symbol" or self.text in _CLOSERS


_NOTHING = Lexeme("symbol", "", 0)


def lexemes(text: str) -> list[Lexeme]:
    """Cut any text up, refusing nothing. A quote that is not closed is of the kind "quote", and a comment "blank"."""
    found = [Lexeme(str(match.lastgroup), match[0], match.start()) for match in TOKEN.finditer(text[:MAX_LENGTH])]
    return [one for one in found if one.kind != "blank" or one.text.startswith("#")]


class Cursor:
    """`typed` is the word or the open text that ends at the cursor, from `start` on. `before` is all that precedes it.

    >>> cursor = Cursor("a > 1 and (b + c).mean().ab", 27)
    >>> cursor.typed, cursor.last(), cursor.operand(len(cursor.before) - 1)
    ('ab', '.', '(b + c).mean()')
    """

    def __init__(self, text: str, at: int) -> None:
        self.text, self.at = text, at
        found = lexemes(text[:at])
        quote = next((place for place, one in enumerate(found) if one.kind == "quote"), None)
        last = found[-1] if found and found[-1].start + len(found[-1].text) == at else _NOTHING
        self.is_in_text = quote is not None
        self.takes_a_word = quote is None and last.kind in ("word", "symbol") and at <= MAX_LENGTH
        if quote is not None:
            self.start, found = found[quote].start + 1, found[:quote]
        elif last.kind == "word":
            self.start, found = last.start, found[:-1]
        else:
            self.start = at
        self.typed = text[self.start : at]
        self.before = [
            one._replace(kind="symbol") if one.text.lower() in LOGIC_WORDS else one
            for one in found
            if one.kind != "blank"
        ]

    def last(self, back: int = 1) -> str:
        return self.before[-back].text if back <= len(self.before) else ""

    @property
    def follows_operand(self) -> bool:
        return bool(self.before) and self.before[-1].ends_operand

    def opener(self, end: int) -> int | None:
        """Return the place in `before` of the innermost bracket that is open at the place `end`."""
        depth = 0
        for place in range(end - 1, -1, -1):
            depth += (self.before[place].text in _CLOSERS) - (self.before[place].text in _OPENERS)
            if depth < 0:
                return place
        return None

    def callee(self) -> int | None:
        """Return the place of the name whose arguments the cursor is in."""
        place = self.opener(len(self.before))
        while place:
            if self.before[place].text == "(" and self.before[place - 1].kind == "word":
                return place - 1
            place = self.opener(place)
        return None

    def operand(self, end: int) -> str:
        """Return the name or the bracket, with the methods called on it, that ends before the place `end`."""
        place = end
        while place > 0 and self.before[place - 1].ends_operand:
            place -= 1
            if self.before[place].text in _CLOSERS:
                place = self.opener(place) or 0
                if place and self.before[place - 1].kind == "word":
                    place -= 1
            if not (place and self.before[place - 1].text == "."):
                break
            place -= 1
        return self.text[self.before[place].start : self.before[end].start] if place < end else ""

    def unusual_name_start(self) -> int:
        """Return where a channel's name would start that has blanks or points, and is typed without quotes."""
        start = self.start
        for one in reversed(self.before):
            if one.kind not in ("word", "number") and one.text not in (".", ":"):
                break
            start = one.start
        return start
