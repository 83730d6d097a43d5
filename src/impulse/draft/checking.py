"""The mistakes of a draft: those in its text, and those that only silver shows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from impulse.draft.kinds import class_of
from impulse.draft.outline import ENTITY_HOMES, filters_in, owner_of
from impulse.draft.spelling import BINS_ADVICE
from impulse.draft.text import value_at
from impulse.draft.trial import Trial
from impulse.errors import ImpulseError, StoppedError
from impulse.expr import Program, TimeSeriesExpression
from impulse.expr.formula import parse_value
from impulse.query.planning.typos import UnknownChannelError
from impulse.report.definition import ReportFile, ReportFileError
from impulse.report.definition.layout import KeyPath
from impulse.report.report import Report
from impulse.report.run.decide import RunPlan


@dataclass(frozen=True)
class DraftMistake:
    """What is wrong with a `ReportDraft`, and where."""

    message: str
    item: KeyPath  # The keys of its `DraftItem`. None at all stand for the settings, or for the whole file.
    keys: KeyPath  # Of the value, which may be the whole item.
    line: int  # In the draft's text, from 1.
    span: tuple[int, int] | None = None  # Within a formula.
    is_missing: bool = False  # The value has not been filled in yet.
    follows: bool = False  # It goes away with the mistake of a signal or an event that it uses.


@dataclass(frozen=True)
class DraftCheck:
    """The mistakes of a `ReportDraft` on the data at hand. If it has none, `plan` says what a run would do."""

    mistakes: Sequence[DraftMistake]
    plan: RunPlan | None = None


def mistakes_of(errors: Sequence[ReportFileError], data: Mapping[str, Any]) -> list[DraftMistake]:
    return [mistake for error in errors for mistake in _mistakes(error, data)]


def _mistakes(error: ReportFileError, data: Mapping[str, Any]) -> Iterator[DraftMistake]:
    item, message = owner_of(data, error.keys), error.reason
    for key in error.missing:
        yield DraftMistake(f"It needs {key}.", item, (*error.keys, key), error.line, is_missing=True)
    if error.missing:
        return
    keys = item if item[:1] == ("where",) else error.keys
    raw = value_at({**data, "where": filters_in(data)}, keys)
    if raw == "":
        message = f"It needs {keys[-1] if keys != item else 'a formula'}."
    elif isinstance(raw, str) and _takes_bins(data, item, keys):
        message = BINS_ADVICE
    yield DraftMistake(message, item, keys, error.line, error.span, raw == "", error.follows)


def _takes_bins(data: Mapping[str, Any], item: KeyPath, keys: KeyPath) -> bool:
    kind = class_of(item[-2], value_at(data, item)) if item and item[-2] in ENTITY_HOMES else None
    parameter = kind.constructor_parameters().get(str(keys[-1])) if kind else None
    return parameter is not None and parameter.role == "bins"


def blocking(mistakes: Sequence[DraftMistake]) -> list[DraftMistake]:
    """Return those that leave open which data is meant: in the settings and in the filters."""
    return [one for one in mistakes if one.item[:1] in ((), ("where",))]


def check_on_silver(file: ReportFile, warehouse: str | None) -> DraftCheck:
    """Plan the parts that can be read."""
    data, found = file.document.data, mistakes_of(file.mistakes, file.document.data)
    try:
        if found and not blocking(found):
            Trial(file, warehouse, list(_readable_formulas(file))).require_channels()
        plan = None if blocking(found) else Report._of(file, None, None, warehouse).plan()
    except StoppedError:
        raise
    except ImpulseError as error:
        return DraftCheck([*found, *mistakes_of(list(_placed(error, file)), data)])
    return DraftCheck(found, None if found else plan)


def _readable_formulas(file: ReportFile) -> Iterator[TimeSeriesExpression]:
    """Give those of all entities. One that is still incomplete is in no plan, but may have a mistyped channel."""
    wrong = {one.keys for one in file.mistakes if one.span}
    for keys, text in file.values.formulas.items():
        is_own = keys not in wrong and keys[0] not in ("signals", "where", "config")
        if is_own and isinstance(value := parse_value(text, file.content.signals), TimeSeriesExpression):
            yield value


def _placed(error: ImpulseError, file: ReportFile) -> Iterator[ReportFileError]:
    if isinstance(error, ReportFileError):
        yield error
    elif isinstance(error, UnknownChannelError):
        for selector, reason in error.each:
            yield from list(file.places_of(selector, reason)) or _at(file, reason, _reading(file, selector.selector_id))
    else:
        named = [keys for keys, entity in file.entities.items() if repr(entity) in str(error)]
        yield from _at(file, str(error), named)


def _reading(file: ReportFile, selector_id: int) -> list[KeyPath]:
    inputs = {keys: Program(entity.expressions()).inputs for keys, entity in file.entities.items()}
    return [keys for keys, own in inputs.items() if any(one.selector_id == selector_id for one in own)]


def _at(file: ReportFile, reason: str, places: Sequence[KeyPath]) -> list[ReportFileError]:
    return [file.document.error(reason, keys) for keys in places or [()]]
