"""Finds the examples of a page and runs them, for the tests and for the pictures."""

import ast
import doctest
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from impulse.cli.main import main

BLOCK = re.compile(r"^```(\w+)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Example:
    """A block of code. With `title="NAME"` after its language, it is saved under that name too."""

    language: str
    file: str | None
    code: str

    @property
    def commands(self) -> list[list[str]]:
        return [shlex.split(line) for line in self.code.splitlines() if line.strip()] if self.language == "sh" else []

    @property
    def needs_spark(self) -> bool:
        return "local_spark(" in self.code or "--spark" in self.code


def examples_in(text: str) -> list[Example]:
    """Return the blocks that run or are saved. What cannot run in a test is written as a `text` block."""
    found = [
        Example(language, name[1] if (name := re.search(r'title="(.+)"', rest)) else None, code)
        for language, rest, code in BLOCK.findall(text)
    ]
    return [one for one in found if one.file or one.language in ("python", "pycon", "sh")]


class Session:
    """Runs examples in this process and in the working folder. Later ones see the names of earlier ones."""

    def __init__(self, page: str) -> None:
        self._page = page
        self._names: dict[str, Any] = {"__name__": "docs"}

    def run(self, example: Example) -> Any:
        """Run one, and return the value of its last line if that is an expression."""
        if example.file:
            Path(example.file).parent.mkdir(parents=True, exist_ok=True)
            Path(example.file).write_text(example.code, encoding="utf-8")
        if example.language == "python":
            return self._python(example.code)
        if example.language == "pycon":
            self._doctest(example.code)
        for program, *arguments in example.commands:
            if program == "cd":
                os.chdir(*arguments)
            elif program == "impulse":
                assert main(arguments) == 0, f"{self._page}: impulse {shlex.join(arguments)} failed."
            else:
                raise AssertionError(f"{self._page}: {program} is not run here. Put it into a `text` block.")
        return None

    def _python(self, code: str) -> Any:
        tree = ast.parse(code, self._page)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, self._page, "exec"), self._names)
        if isinstance(last, ast.Expr):
            return eval(compile(ast.Expression(last.value), self._page, "eval"), self._names)
        return None

    def _doctest(self, code: str) -> None:
        test = doctest.DocTestParser().get_doctest(code, self._names, self._page, None, 0)
        outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, clear_globs=False)
        assert not outcome.failed, f"{self._page}: an example printed something else."
        self._names = test.globs
