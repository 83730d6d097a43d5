"""What the command line asks of the reports that a script makes."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Host:
    spark: Any = None  # For reports that name no session.
    warehouse: str | None = None  # Wins over the script's.
    default_warehouse: str | None = None  # For reports that name neither a warehouse nor a session.
    take_over_prefix: bool = False
    dry: bool = False  # Reports neither compute nor write.
    reports: list[Any] = field(default_factory=list)
    skipped: dict[Any, bool | None] = field(default_factory=dict)  # Reports that tried, with their `is_incremental`.


current_host: ContextVar[Host | None] = ContextVar("host", default=None)
