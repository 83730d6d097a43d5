"""Which page of the reference a module's names and rules are on."""

from typing import NamedTuple

from manual.reference import source
from manual.reference.markdown import slug


class Page(NamedTuple):
    title: str
    holds: str
    modules: tuple[str, ...] = ()


PAGES = {
    "commands": Page("Commands", "Every command and its options", ("cli", "demo")),
    "config": Page("Config", "Every key of a report's config"),
    "ingest": Page("Reading log files", "Formats, clocks, tags and the tables that ingest writes", ("ingestion",)),
    "expressions": Page(
        "Expressions", "Signals, conditions and numbers; time and units", ("expr", "time_units", "units")
    ),
    "series": Page("Series", "The arrays behind expressions, and what gaps and NaN mean", ("series", "kernels")),
    "formulas": Page("Formulas", "Expressions as text", ("expr.formula",)),
    "explore": Page("Looking at data", "Searching, plotting and tabulating recordings", ("explore",)),
    "app": Page("The app", "What the app does in a browser", ("app",)),
    "queries": Page("Queries and solvers", "Choosing containers and channels; your own tables", ("query",)),
    "reports": Page(
        "Reports",
        "Running a report, report files, and what an incremental run recomputes",
        ("report", "draft", "gold", "fingerprint", "progress"),
    ),
    "entities": Page("Entities", "Events, aggregations, requirements and calculated channels", ("entities",)),
    "page": Page("The page and exports", "The HTML page, spreadsheets and cuts", ("html", "export")),
    "engines": Page("Engines", "Warehouses, object stores, locks and Spark", ("engines",)),
    "tables": Page("Tables", "The columns of gold, and the run record", ("gold.tables", "gold.record", "schema")),
    "limits": Page("Limits", "The largest sizes that are accepted or shown"),
    "differences": Page("Differences from Databricks' Impulse", "Where results and calls differ, and why"),
    "errors": Page("Errors", "Errors and warnings", ("errors",)),
}
_HOMES = {f"impulse.{module}": name for name, page in PAGES.items() for module in page.modules}
_HOMES |= dict.fromkeys(["impulse_reporting", "impulse_query_engine", "impulse_data_sources"], "differences")


def page_of(module: str) -> str:
    """Return the page of a module, which is that of the nearest package that has one."""
    homes = [home for home in _HOMES if f"{module}.".startswith(f"{home}.")]
    if not homes:
        raise LookupError(f"{module} belongs to no page of the reference. Add it to {__name__}.PAGES.")
    return _HOMES[max(homes, key=len)]


def topic_page_of(module: str) -> str:
    """The config's classes stand among the other names, but its rules stand with its keys."""
    return "config" if module.endswith((".config", ".short_form")) else page_of(module)


def page_of_name(name: str) -> str:
    return page_of(source.public()[name].module.path)


def link(name: str) -> str:
    return f"[`{name}`]({page_of_name(name)}.md#{slug(name)})"
