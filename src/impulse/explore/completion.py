"""What can be typed next in a formula."""

import heapq
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from impulse.errors import ImpulseError
from impulse.expr import TimeSeriesExpression
from impulse.expr.formula import is_name, manual
from impulse.expr.formula.cursor import Cursor, lexemes
from impulse.expr.formula.tokens import quoted

MAX_OPTIONS = 50

CompletionKind: TypeAlias = Literal["signal", "channel", "tag", "metric", "function", "method", "keyword", "text"]


@dataclass(frozen=True)
class Completion:
    """Something that can be typed. `label` names it, and `insert` is how it is written in a formula.

    `detail` is a channel's unit or a call's signature, and `doc` says what it is.
    """

    label: str
    insert: str
    kind: CompletionKind
    detail: str = ""
    doc: str = ""


@dataclass(frozen=True)
class Completions:
    """The `options` that can replace `text[start:end]`, the best first, and the `call` whose brackets it is in."""

    start: int
    end: int
    options: Sequence[Completion]
    call: Completion | None = None


class Vocabulary(NamedTuple):
    """What a kind of formula can name, besides functions."""

    operands: Sequence[Completion]
    names_in: Mapping[str, Sequence[Completion]]  # By function, the names that its first argument can be.
    texts_of: Callable[[str], Iterable[str]]  # What an operand can be equal to.
    read: Callable[[str], TimeSeriesExpression] | None  # None for filters, which have no methods.


def complete(cursor: Cursor, words: Vocabulary) -> Completions:
    callee = _callee(cursor, words)
    start, end, options = cursor.start, cursor.at, list[Completion]()
    if cursor.is_in_text:
        end, options = _text_end(cursor), _best(cursor.typed, _texts(cursor, words))
        start -= 1
    elif cursor.takes_a_word:
        end = _word_end(cursor)
        start, options = _unusual_names(cursor, words) or (start, _best(cursor.typed, _words(cursor, words, callee)))
    return Completions(start, end, options, callee and _call(callee, "function"))


def _words(cursor: Cursor, words: Vocabulary, callee: manual.ManualEntry | None) -> list[Completion]:
    if cursor.last() == ".":
        return [_call(one, "method") for one in _methods(cursor, len(cursor.before) - 1, words).values()]
    if cursor.follows_operand:
        return [Completion(word, f"{word} ", "keyword") for word in ("and", "or")]
    keywords = callee.keywords if callee and cursor.last() in ("(", ",") else ()
    return [
        *(Completion(f"{name}=", f"{name}=", "keyword", callee.signature, callee.doc) for name in keywords if callee),
        *words.operands,
        *(_call(one, "function") for one in manual.functions(words.read is None).values()),
        Completion("not", "not ", "keyword"),
    ]


def _unusual_names(cursor: Cursor, words: Vocabulary) -> tuple[int, list[Completion]] | None:
    """Offer the channel "Vehicle Speed" for `Vehicle Sp`, unless what comes first is a name of its own."""
    start = cursor.unusual_name_start()
    if start == cursor.start:
        return None
    typed = cursor.text[start : cursor.at]
    first = lexemes(typed)[0].text
    if any(one.insert == first for one in words.operands):
        return None
    options = _best(typed, (one for one in words.operands if not is_name(one.label)))
    return (start, options) if options else None


def _texts(cursor: Cursor, words: Vocabulary) -> list[Completion]:
    if cursor.last() in ("==", "!="):
        texts = words.texts_of(cursor.operand(len(cursor.before) - 1))
        return [Completion(text, quoted(text), "text") for text in texts]
    callee, opener = cursor.callee(), cursor.opener(len(cursor.before))
    if callee is None or opener is None or not (cursor.last() == "(" or cursor.before[opener].text == "["):
        return []
    named = words.names_in.get(cursor.before[callee].text, ())
    closer = ")" if cursor.last() == "(" and cursor.at == len(cursor.text) else ""
    return [Completion(one.label, quoted(one.label) + closer, one.kind, one.detail, one.doc) for one in named]


def _callee(cursor: Cursor, words: Vocabulary) -> manual.ManualEntry | None:
    if (place := cursor.callee()) is None:
        return None
    is_method = place > 0 and cursor.before[place - 1].text == "."
    known = _methods(cursor, place - 1, words) if is_method else manual.functions(words.read is None)
    return known.get(cursor.before[place].text)


def _methods(cursor: Cursor, point: int, words: Vocabulary) -> dict[str, manual.ManualEntry]:
    try:
        return manual.methods(words.read(cursor.operand(point))) if words.read else {}
    except ImpulseError:  # What stands before the point has a mistake, which the check will show.
        return {}


def _call(entry: manual.ManualEntry, kind: CompletionKind) -> Completion:
    return Completion(entry.name, f"{entry.name}()", kind, entry.signature, entry.doc)


def _best(typed: str, options: Iterable[Completion]) -> list[Completion]:
    """The very name comes first, then those that begin so, then those that have it anywhere. Case is ignored."""
    folded = typed.casefold()
    found = (one for one in options if folded in one.label.casefold())
    return heapq.nsmallest(
        MAX_OPTIONS, found, key=lambda one: (one.label != typed, not one.label.casefold().startswith(folded))
    )


def _word_end(cursor: Cursor) -> int:
    rest = lexemes(cursor.text[cursor.start :].partition("\n")[0])
    return cursor.start + len(rest[0].text) if cursor.typed else cursor.at


def _text_end(cursor: Cursor) -> int:
    """A quote further on closes this text only if that leaves no other open."""
    rest = lexemes(cursor.text[cursor.start - 1 :].partition("\n")[0])
    return cursor.at if any(one.kind == "quote" for one in rest) else cursor.start - 1 + len(rest[0].text)
