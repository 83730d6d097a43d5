"""The field in which formulas are typed."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from nicegui import ui

from impulse import FormulaError, ImpulseError, TimeSeriesExpression
from impulse.app.common.screen import Screen

SignalSource: TypeAlias = Callable[[], Mapping[str, TimeSeriesExpression]]


def formula_source(screen: Screen, signals: SignalSource = dict, is_filter: bool = False, checks: bool = True) -> str:
    """Return the address at which `createFormulaEditor` asks for options and mistakes. `signals` runs in a thread."""

    def assist(text: str, at: int) -> dict[str, Any]:
        known, mistake = screen.tab.formula_help(), None
        try:
            if checks and text.strip():
                known.check_filter(text) if is_filter else known.check(text, signals())
        except ImpulseError as error:
            mistake = _mistake(error)
        found = known.complete_filter(text, at) if is_filter else known.complete(text, at, signals())
        options = [vars(one) for one in found.options]
        return vars(found) | {"options": options, "call": found.call and vars(found.call), "mistake": mistake}

    return screen.function(assist)


def _mistake(error: ImpulseError) -> dict[str, Any]:
    if isinstance(error, FormulaError):
        return {"message": error.reason, "start": error.start, "end": error.end}
    return {"message": str(error), "start": 0, "end": 0}


class FormulaField(ui.element, component="formula_input.js", default_classes="formula"):
    """One line that grows. It completes what is typed, and marks a mistake with the library's message.

    Enter submits, and Shift+Enter starts a line. With `is_filter`, it is for a choice of recordings by their tags.
    Without `checks`, it shows only the mistakes that `show_error` is given.
    """

    def __init__(
        self,
        screen: Screen,
        value: str = "",
        *,
        label: str = "Formula",
        placeholder: str = "",
        signals: SignalSource = dict,
        is_filter: bool = False,
        checks: bool = True,
        on_change: Callable[[], object] | None = None,
        on_submit: Callable[[], object] | None = None,
    ) -> None:
        super().__init__()
        self._screen = screen
        source = formula_source(screen, signals, is_filter, checks)
        self.props.update(text=value, revision=0, source=source, label=label, hint=placeholder, mistake=None)
        self.on("edited", lambda event: self._take(event.args, on_change))
        self.on("submitted", lambda event: self._take(event.args, on_submit))

    @property
    def value(self) -> str:
        return str(self.props["text"])

    @value.setter
    def value(self, text: str) -> None:
        if text != self.value:
            self.props.update(text=text, revision=self.props["revision"] + 1)

    def show_error(self, message: str | None, start: int = 0, end: int = 0) -> None:
        """Show a message below the field and mark `value[start:end]`, until the text changes. None takes it away."""
        self.props["mistake"] = message and {"message": message, "start": start, "end": end, "text": self.value}

    def focus(self) -> None:
        self.run_method("focus")

    def _take(self, text: str, handler: Callable[[], object] | None) -> None:
        with self.props.suspend_updates():
            self.props["text"] = text
        if handler:
            self._screen.spawn(handler)
