"""What the command line asks of the reports that a script makes.

## Scripts under the commands

`impulse run` and `impulse plan` take a report file or a script. They execute a script as `python report.py` would, and
take every `Report` that it makes. `impulse run` runs those that the script did not run itself, and prints each summary.
`--warehouse` wins over a report's own. `--spark` starts a local session for reports that name none, which the script
sees as `spark`. `--import` may be repeated. `--junit` writes its file whether or not the check fails.

Under `impulse plan`, the calls `run()`, `determine_report()` and `persist_results()` do nothing, so no report writes.
The script's other statements do run. If one of them fails for lack of results, the reports made so far are planned,
with a warning.

A fault in the data, the config or an argument ends the command with a short message and status 1. Any other exception
in the script keeps its traceback.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class CommandContext:
    spark: Any = None  # For reports that name no session.
    warehouse: str | None = None  # Wins over the script's.
    default_warehouse: str | None = None  # For reports that name neither a warehouse nor a session.
    take_over_prefix: bool = False
    dry: bool = False  # Reports neither compute nor write.
    reports: list[Any] = field(default_factory=list)
    skipped: dict[Any, bool | None] = field(default_factory=dict)  # Reports that tried, with their `is_incremental`.

    @staticmethod
    def current() -> "CommandContext":
        return _active[-1] if _active else CommandContext()

    def place(self, spark: Any, warehouse: Any) -> tuple[Any, Any]:
        """Return the session and the warehouse to use, given those that a script names."""
        default = self.default_warehouse if spark in (None, self.spark) else None
        return self.spark if spark is None else spark, self.warehouse or warehouse or default

    @contextmanager
    def active(self) -> Iterator[None]:
        _active.append(self)
        try:
            yield
        finally:
            _active.remove(self)


_active: list[CommandContext] = []  # No context variable, because a script may make its reports in threads.
