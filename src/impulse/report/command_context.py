"""What the command line asks of the reports that a script makes."""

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
