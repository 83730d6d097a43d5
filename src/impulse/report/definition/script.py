"""A report as a Python script."""

import builtins
import datetime
import keyword
import math
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from impulse.entities.entity import Entity
from impulse.entities.parameters import Parameter, parameters_of
from impulse.errors import DefinitionError
from impulse.expr import MetricOp, MetricSelector, TagOp, TagSelector, TimeSeriesExpression
from impulse.expr.formula import write
from impulse.expr.formula.tokens import quoted
from impulse.query.registry import resolve_measurement_db, resolve_solver
from impulse.query.silver.conditions import terms
from impulse.report.definition.bins import grid_code
from impulse.report.definition.content import ReportContent
from impulse.report.definition.reading import ReportFile
from impulse.report.definition.signals import bare_names, in_order_of_use
from impulse.report.definition.values import PLAIN, is_formula
from impulse.report.definition.writing import as_file
from impulse.series.cycles import SNCurve
from impulse.series.operators import SYMBOLS

_WIDTH = 100
_TAKEN = ("impulse", "report", "signals", "page", "math", "datetime", "decimal", "fractions", "numpy", "pandas")


def to_script(content: ReportContent, loaded: ReportFile | None) -> str:
    """It is written from the report's file, so that the two cannot differ."""
    return _Script(as_file(content, Path("report.toml"), loaded)).text()


def variable_name(name: str, taken: set[str], prefix: str) -> str:
    """Return a name for Python that is like `name`, with the prefix if need be, and add it to those that are taken."""
    stem = re.sub(r"[^a-z0-9]+", "_", name.lower())[:30].strip("_")
    stem = variable = stem if stem.isidentifier() else f"{prefix}_{stem}".strip("_")
    numbers = count(2)
    while variable in taken or keyword.iskeyword(variable) or hasattr(builtins, variable):
        variable = f"{stem}_{next(numbers)}"
    taken.add(variable)
    return variable


class _Script:
    def __init__(self, file: ReportFile) -> None:
        self.file, self.content, self.data = file, file.content, file.document.data
        self.modules = {"impulse"}
        self.variables: dict[str, str] = {}  # Of the events.

    def text(self) -> str:
        paragraphs = ["\n".join(lines) for lines in self._paragraphs() if lines]
        standard = sorted(self.modules & sys.stdlib_module_names)
        groups = standard, sorted(self.modules.difference(standard))
        imports = ["\n".join(f"import {module}" for module in group) for group in groups if group]
        return "\n\n".join([*imports, *paragraphs, 'if __name__ == "__main__":\n    report.run()\n'])

    def _paragraphs(self) -> Iterator[list[str]]:
        content, data = self.content, self.data
        engine = content.settings.get("query_engine", {})
        for key, resolve in (("solver", resolve_solver), ("measurement_db", resolve_measurement_db)):
            if key in engine:
                self._class(resolve(engine[key]).impl_cls)  # Importing its module registers it.
        given = {"source": content.source, "sink": content.sink, "config": self.file.config}
        arguments = [f"{k}={self._literal(v)}" for k, v in (given | {"warehouse": content.warehouse}).items() if v]
        yield [_enclosed("report = impulse.Report(", [quoted(content.name), *arguments], ")")]
        if content.where:
            yield [_enclosed("report.query = report.query.where(", map(self._filter, content.where), ")")]
        if formulas := data.get("signals"):
            named = [f"signals[{quoted(name)}] = {self._formula(formulas[name])}" for name in in_order_of_use(formulas)]
            yield ["signals = report.signals", *named]
        taken = {*_TAKEN, *(type(one).__module__.partition(".")[0] for one in content.entities())}
        for event, table in zip(content.events, data.get("events", []), strict=True):
            variable = self.variables[event.name] = variable_name(event.name, taken, "event")
            yield [self._entity(event, table, f"{variable} = "), f"report.add_event({variable})"]
        for channel, table in zip(content.calculated_channels, data.get("calculated_channels", []), strict=True):
            yield [_enclosed("report.add_calculated_channel(", [self._entity(channel, table)], ")")]
        for page, table in zip(content.pages, data.get("pages", []), strict=True):
            title = "" if page.title is None else f", title={quoted(page.title)}"
            lines = [f"page = impulse.Page({page.page_number}{title})", "report.add_page(page)"]
            lines += [f"page.set_{k}({self._literal(getattr(page, k))})" for k in ("header", "footer") if k in table]
            for one, inner in zip(page.aggregations, table.get("aggregations", []), strict=True):
                lines.append(_enclosed("page.add_aggregation(", [self._entity(one, inner)], ")"))
            yield lines

    def _entity(self, entity: Entity, table: Mapping[str, Any], prefix: str = "") -> str:
        return self._call(type(entity), {key: raw for key, raw in table.items() if key != "kind"}, prefix)

    def _call(self, kind: type, table: Mapping[str, Any], prefix: str = "") -> str:
        parameters, is_ours = parameters_of(kind), kind.__module__.startswith("impulse.")
        arguments = {key: self._argument(raw, parameters.get(key, PLAIN), is_ours) for key, raw in table.items()}
        first = [arguments.pop("name")] if is_ours and "name" in arguments else []
        named = [f"{k}={v}" if _is_keyword(k) else f"**{{{quoted(k)}: {v}}}" for k, v in arguments.items()]
        return _enclosed(f"{prefix}{self._class(kind)}(", [*first, *named], ")")

    def _class(self, kind: type) -> str:
        if kind.__module__.startswith("impulse."):
            return f"impulse.{kind.__name__}"
        module, name = kind.__module__, kind.__qualname__
        if module == "__main__" or not all(map(_is_keyword, f"{module}.{name}".split("."))):
            raise DefinitionError(f"A script could not import {name}. Define it at the top level of a module.")
        self.modules.add(module)
        return f"{module}.{name}"

    def _argument(self, raw: Any, parameter: Parameter, is_ours: bool) -> str:
        if is_formula(raw) or isinstance(raw, int | float) or parameter.role in ("value", "duration"):
            return self._literal(self.file.values.read(raw, PLAIN, ()))
        if parameter.collection:
            each = replace(parameter, collection=None)
            if isinstance(raw, list):
                return _enclosed("[", (self._argument(item, each, is_ours) for item in raw), "]")
            return _enclosed("{", (f"{quoted(k)}: {self._argument(v, each, is_ours)}" for k, v in raw.items()), "}")
        if parameter.role == "bins":
            return self._bins(raw, parameter, is_ours)
        if parameter.role == "record":
            return self._call(parameter.type, raw)
        return self.variables[raw] if parameter.role == "event" else self._formula(raw)

    def _bins(self, raw: Any, parameter: Parameter, is_ours: bool) -> str:
        if isinstance(raw, dict):
            code = grid_code(raw)
            return code if is_ours or code.startswith("[") else f"list({code})"
        grids = [item for item in raw if isinstance(item, dict)]
        if len(grids) == 1 and grids[0]["from"] not in raw:
            return _enclosed("[", (f"*{grid_code(one)}" if one in grids else self._literal(one) for one in raw), "]")
        return self._literal(self.file.values.read(raw, parameter, ()))

    def _formula(self, text: str) -> str:
        if text in self.content.signals:
            return f"signals[{quoted(text)}]"
        uses_signals = any(one.text in self.content.signals for one in bare_names(text))
        literal = repr(text) if '"' in text else quoted(text)
        return f"impulse.formula({literal}{', signals' if uses_signals else ''})"

    def _filter(self, term: Any) -> str:
        if isinstance(term, TagSelector):
            return f"report.query.tag({', '.join(map(quoted, [term.key, *filter(None, [term.cast_type])]))})"
        if isinstance(term, MetricSelector):
            return f"report.query.metric({quoted(term.key)})"
        if not isinstance(term, TagOp | MetricOp):
            return self._literal(term)
        if term.op in ("and_", "or_"):
            return f" {SYMBOLS[term.op]} ".join(f"({self._filter(one)})" for one in terms(term, term.op))
        return f"{self._filter(term.left)} {SYMBOLS[term.op]} {self._filter(term.right)}"

    def _literal(self, value: Any) -> str:
        """Return code for any value that a file can give."""
        match value:
            case str():
                return quoted(value)
            case float() if not math.isfinite(value):
                self.modules.add("math")
                return re.sub("(?=inf|nan)", "math.", repr(value))
            case None | int() | float() | bytes() | range():
                return repr(value)
            case list():
                return _enclosed("[", map(self._literal, value), "]")
            case tuple():
                return _enclosed("(", map(self._literal, value), ",)" if len(value) == 1 else ")")
            case dict():
                return _enclosed("{", (f"{quoted(key)}: {self._literal(one)}" for key, one in value.items()), "}")
            case TimeSeriesExpression():
                return self._formula(write(value, self.content.signals))
            case SNCurve():
                return _enclosed("impulse.SNCurve(", (f"{k}={self._literal(v)}" for k, v in vars(value).items()), ")")
            case TagOp() | MetricOp() | TagSelector() | MetricSelector():
                return self._filter(value)
        self.modules.add(module := type(value).__module__.partition(".")[0])
        match value:
            case np.ndarray():
                return f'numpy.array({self._literal(value.tolist())}, "{value.dtype}")'
            case Decimal() | Fraction():
                return f"{module}.{value!r}"
            case datetime.timedelta() | datetime.date() | datetime.time() if module == "pandas":
                return f'pandas.{type(value).__name__}("{value}")'
        return re.sub(r"^np\.", "numpy.", repr(value))


def _is_keyword(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)


def _enclosed(opening: str, items: Iterable[str], closing: str) -> str:
    """Put the items on one line if they fit, and else one on each."""
    items = list(items)
    line = f"{opening}{', '.join(items)}{closing}"
    if len(line) <= _WIDTH and "\n" not in line:
        return line
    if all(re.fullmatch(r"[-+.\w]+", item) for item in items):
        items = [row.removesuffix(",") for row in textwrap.wrap(", ".join(items), _WIDTH, break_on_hyphens=False)]
    return "\n    ".join([opening, *(item.replace("\n", "\n    ") + "," for item in items)]) + f"\n{closing[-1]}"
