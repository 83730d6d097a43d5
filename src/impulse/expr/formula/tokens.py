"""Cuts a formula into tokens, and refuses with advice what Python's grammar would refuse without, or misread."""

import codecs
import json
import keyword
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from impulse.expr.formula.errors import FormulaError

MAX_LENGTH = 50_000
MAX_BRACKETS = 100

NAME, LITERAL = "name", "literal"
_CONSTANTS: dict[str, Any] = {"None": None, "inf": float("inf"), "nan": float("nan"), "NaN": float("nan")}
_CONSTANTS |= dict.fromkeys(["True", "true", "TRUE"], True) | dict.fromkeys(["False", "false", "FALSE"], False)
LOGIC_WORDS = ("and", "or", "not")
# What people type for Python's operators. So `&` and `|` bind as loosely as `and` and `or`, and `^` as tightly as `**`.
_SPELLINGS = {
    "&": "and", "&&": "and", "|": "or", "||": "or", "~": "not", "!": "not", "^": "**", "<>": "!=", "~=": "!=",
    "≠": "!=", "≤": "<=", "≥": ">=", "×": "*", "·": "*", "÷": "/", "\N{MINUS SIGN}": "-", "–": "-",
}  # fmt: skip
_ADVICE = {
    "=>": "Write >= for 'at least'.",
    "=<": "Write <= for 'at most'.",
    "===": "Write == to compare.",
    ";": "A formula is one expression. Put a comma between arguments, and 'and' or 'or' between conditions.",
    "`": 'Write a channel with an unusual name as channel("its name").',
}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_CURLY = "“”„\N{LEFT SINGLE QUOTATION MARK}’\N{SINGLE LOW-9 QUOTATION MARK}"
_SYMBOLS = [*_SPELLINGS, *_ADVICE, "**", "//", "==", "!=", "<=", ">=", ":=", *"+-*/%<>=.,:()[]{}"]
_ESCAPED = [re.escape(symbol) for symbol in sorted(_SYMBOLS, key=len, reverse=True)]
TOKEN = re.compile(
    rf"""(?P<blank>[\s\ufeff\u200b]+|\\\r?\n|(?:^\#|(?<!\S)\#(?!\S)).*)
    |(?P<text>[rb]?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|[{_CURLY}][^{_CURLY}\n]*[{_CURLY}])
    |(?P<number>0[xb][0-9A-Fa-f_]+|(?:[0-9][0-9_]*(?:\.[0-9_]*)?|\.[0-9][0-9_]*)(?:[eE][+-]?[0-9]+)?)
    |(?P<symbol>{"|".join(_ESCAPED)})
    |(?P<quote>["'{_CURLY}])
    |(?P<word>[^\s\ufeff\u200b"'{_CURLY}{"".join(_ESCAPED)}]+)""",
    re.VERBOSE | re.MULTILINE,
)
_ESCAPE = re.compile(r"""\\(?:[\\'"bfnrt]|x[0-9a-fA-F]{2}|(?:u|U000[0-9a-fA-F]|U0010)[0-9a-fA-F]{4})""")
_WORDS = re.compile(r"[^\s()<>=!&|,*/+]+(?: +(?!(?i:and|or)\b)\w[^\s()<>=!&|,*/+]*)*")
DECIMAL_COMMA = "A number has a decimal point and no separator of thousands, as in 1200.5."


class Token(NamedTuple):
    kind: str  # NAME, LITERAL, or an operator or bracket as Python spells it.
    text: str  # As typed.
    start: int
    value: Any = None  # Of a literal.

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass
class _Bracket:
    opener: Token
    is_call: bool = False
    logic: set[str] = field(default_factory=set)  # The logical operators so far, in this argument or item.


def is_name(text: str) -> bool:
    """Tell whether a channel or a signal of that name can stand bare in a formula.

    >>> is_name("µ_road"), is_name("Vehicle Speed"), is_name("OR"), is_name("inf")
    (True, False, False, False)
    """
    match = TOKEN.fullmatch(text)
    reserved = keyword.iskeyword(text) or text in _CONSTANTS or text.lower() in LOGIC_WORDS
    return bool(match and match["word"]) and text.isidentifier() and not reserved


def quoted(text: str) -> str:
    r"""Return the literal for a text.

    >>> print(quoted('5" µ\n\0'))
    "5\" µ\n\u0000"
    """
    literal = json.dumps(text, ensure_ascii=False)
    return literal if literal.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in literal)


def channel_advice(name: object) -> str:
    """Say how to write the channel that may be meant. Only text can be a name."""
    return f"If that is one channel's name, write channel({quoted(name[:100])})." if type(name) is str else ""


def _words_at(text: str, start: int) -> str:
    """Return the unusual name of a channel that may begin there."""
    words = _WORDS.match(text, start, start + 100)
    return words[0] if words else "its name"


class Tokens:
    """The tokens of a formula. Its brackets match, and each operator has its operands."""

    def __init__(self, text: str) -> None:
        self.text = text
        if len(text) > MAX_LENGTH:
            reason = f"A formula can have {MAX_LENGTH:,} characters, and this one has {len(text):,}."
            raise FormulaError(f"{reason} Define parts of it as signals.", text, MAX_LENGTH, len(text))
        self.all = [Token("(", "", 0)]  # Within brackets, a formula may run over several lines.
        self._open = [_Bracket(self.all[0])]
        for match in TOKEN.finditer(text):
            if not match["blank"]:
                self._add(self._token(match))
        last = self.all[-1]
        if len(self.all) == 1:
            raise self.error("The formula is empty. Write one such as engine_speed > 2000.", last)
        if last.kind == "%":
            raise self.error("% is the remainder of a division. Write a percentage as a plain number.", last)
        if not self._follows_operand() and last.kind not in (*_CLOSERS, ","):
            raise self.error(f"Something is missing after {last.text!r}.", last)
        if len(self._open) > 1:
            raise self.error("This bracket is never closed.", self._open[-1].opener)
        self.all.append(Token(")", "", last.end))

    def error(self, reason: str, first: Token, last: Token | None = None) -> FormulaError:
        return FormulaError(reason, self.text, first.start, (last or first).end)

    def _token(self, match: re.Match[str]) -> Token:
        text = match[0]
        token = Token(LITERAL, text, match.start())
        if match["quote"]:
            raise self.error("This quote is not closed on its line.", token)
        if text in _ADVICE:
            raise self.error(_ADVICE[text], token)
        if match["symbol"]:
            return token._replace(kind=_SPELLINGS.get(text, text))
        if match["word"]:
            return self._word(token)
        try:
            return token._replace(value=_text(text) if match["text"] else _number(text))
        except ValueError:
            advice = "Bytes cannot hold such letters." if match["text"] else "It has no leading zero. " + DECIMAL_COMMA
            raise self.error(f"This {match.lastgroup} cannot be read. {advice}", token) from None

    def _word(self, token: Token) -> Token:
        if token.text in _CONSTANTS and self.all[-1].kind != ".":
            return token._replace(value=_CONSTANTS[token.text])
        if token.text.lower() in LOGIC_WORDS:
            return token._replace(kind=token.text.lower())
        if token.text.isidentifier() or self._follows_operand():  # The second gets better advice later.
            return token._replace(kind=NAME)
        odd = next(c for at, c in enumerate(token.text) if not ("_" + c if at else c).isidentifier())
        power = "Write a power as x ** 2. " if odd in "²³" else ""
        advice = channel_advice(_words_at(self.text, token.start))
        raise self.error(f"{odd!r} cannot be part of a name. {power}{advice}", token)

    def _follows_operand(self) -> bool:
        return self.all[-1].kind in (NAME, LITERAL, *_CLOSERS.values())

    def _add(self, token: Token) -> None:
        if not self._follows_operand():
            self._check_operand(token)
        elif token.kind in (NAME, LITERAL, "not", "{"):
            raise self._missing_operator(self.all[-1], token)
        if token.kind in _CLOSERS:
            self._open.append(_Bracket(token, is_call=token.kind == "(" and self._follows_operand()))
            if len(self._open) > MAX_BRACKETS + 1:
                raise self.error(f"Brackets can be {MAX_BRACKETS} deep. Define inner parts as signals.", token)
        elif token.kind in _CLOSERS.values():
            if len(self._open) == 1 or token.kind != _CLOSERS[self._open.pop().opener.kind]:
                raise self.error("This bracket has no opening one to match it.", token)
        elif token.kind == "=":
            if not (self._open[-1].is_call and self.all[-1].kind == NAME and self.all[-2].kind in "(,"):
                raise self.error("Write == to compare. If this names the result, leave the name out.", token)
        elif token.kind == ":" and self._open[-1].opener.kind != "{":
            raise self.error(
                f"':' has no meaning here. {channel_advice(_words_at(self.text, self.all[-1].start))}", token
            )
        elif token.kind == ",":
            self._open[-1].logic.clear()
        elif token.kind in LOGIC_WORDS:
            self._check_logic(token)
        self.all.append(token)

    def _check_operand(self, token: Token) -> None:
        previous = self.all[-1]
        if previous.kind == "." and token.kind != NAME:
            raise self.error("The name of a method is missing after the point.", previous)
        ends_list = token.kind in _CLOSERS.values() and previous.kind in (*_CLOSERS, ",")
        if ends_list or token.kind in (NAME, LITERAL, *_CLOSERS, "+", "-", "not"):
            return
        if marked := re.match(r"<[^\W\d][^<>\n]{0,100}>", self.text[token.start : token.start + 103]):
            reason = (
                f"{marked[0]} stands for a Python object, such as your own function or a series that you built, which "
                "no text can hold. Define this expression in a script."
            )
            raise self.error(reason, token._replace(text=marked[0]))
        if token.kind == "=" and len(self.all) == 1:
            raise self.error("A formula does not begin with '='. Leave it out.", token)
        raise self.error(f"A channel or a value is missing before {token.text!r}.", token)

    def _check_logic(self, token: Token) -> None:
        """Refuse the mixtures of words and signs that Python would group otherwise, since either may be meant."""
        seen = self._open[-1].logic
        spelling = token.kind if token.text.isalpha() or token.text == "&&" else token.text
        clash = ("not" in seen and spelling in ("&", "|")) or {"and", "|"} <= {*seen, spelling}
        if clash:
            raise self.error(
                "It is not clear what binds first. Use only 'and', 'or' and 'not', or add brackets.", token
            )
        seen.add(spelling)

    def _missing_operator(self, previous: Token, token: Token) -> FormulaError:
        both, word = self.text[previous.start : token.end], token.text.lower()
        if "\n" in both:
            reason = "A formula is one expression, also on several lines. Join them with an operator, such as 'and'."
        elif word in ("in", "not", "is", "between"):
            reason = f"{token.text!r} cannot stand here. Write x == 1 or x == 2, x != 1, or 10 <= x <= 20."
        elif word in ("if", "for", "xor") or previous.text in ("if", "import", "lambda"):
            reason = "A formula has operators, methods and functions, but no statements. To cut x, use x.where(y > 0)."
        elif previous.text.endswith(".") and token.kind == NAME:
            reason = f"To call a method on a comparison, put it in brackets, as in (x > 5).{token.text}(...)."
        elif previous.text[0].isdigit() and token.kind == NAME:
            reason = (
                "A number has no unit: it is in the unit of the channel. A duration goes in quotes, as in "
                '"2s", a product needs *, and a name that begins with a digit goes in channel("...").'
            )
        else:
            advice = channel_advice(_words_at(self.text, previous.start)) if previous.kind == NAME else ""
            reason = f"An operator is missing before {token.text[:40]!r}. {advice}".strip()
        return self.error(reason, token)


def _number(text: str) -> int | float:
    return float(text) if not text.startswith("0x") and re.search("[.eE]", text) else int(text, 0)


def _text(literal: str) -> str | bytes:
    prefix = literal[0] if literal[0] in "rb" else ""
    text = literal[len(prefix) + 1 : -1]
    if prefix != "r":  # Any other backslash is itself, as in the name "nmot\XCP:1".
        text = _ESCAPE.sub(lambda escape: codecs.decode(escape[0], "unicode_escape"), text)
    return text.encode("latin-1") if prefix == "b" else text
