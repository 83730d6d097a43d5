"""A mistake in a formula, and where it is."""

from impulse.errors import DefinitionError

_CONTEXT = 60  # Characters that are shown on either side of the mistake.


class FormulaError(DefinitionError):
    """A formula cannot be read. `reason` says why, and `text[start:end]` is the part at fault.

    It is raised for a mistake in syntax, a name or a type. A channel that does not exist is reported only when the data
    is read, with the closest names, or by `FormulaHelp.check`.
    """

    def __init__(self, reason: str, text: str, start: int, end: int) -> None:
        super().__init__(reason, text, start, end)
        self.reason, self.text, self.start, self.end = reason, text, start, end

    @property
    def line(self) -> int:
        """The line of the formula on which the mistake starts, counted from 1."""
        return self.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        """The character of that line at which it starts, counted from 1."""
        return self.start - self.text.rfind("\n", 0, self.start)

    def __str__(self) -> str:
        before = self.text[self.start - min(self.column - 1, _CONTEXT) : self.start]
        rest = self.text[self.start : self.start + _CONTEXT].partition("\n")[0]
        shown = "".join(character if character.isprintable() else " " for character in before + rest)
        marks = " " * len(before) + "^" * max(1, min(self.end - self.start, len(rest)))
        line = f"line {self.line}, " if "\n" in self.text.rstrip() else ""
        return f"{self.reason}\nAt {line}column {self.column} of the formula:\n    {shown.rstrip()}\n    {marks}"
