"""What the app was started on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import impulse
from impulse.engines.warehouse import Warehouse, split_name
from impulse.errors import DefinitionError, warn
from impulse.report.definition import ReportFile

_READING_KEYS = ("source", "query_engine")  # Those of a report's config that say how silver is read.


@dataclass(frozen=True)
class AppSetup:
    folder: Path  # Report files are read and written only below it.
    warehouse: str
    schema: str | None = None  # That of a tab whose address names none.
    time_unit: str | None = None
    file: Path | None = None  # The report file, from `folder`.
    config: Mapping[str, Any] = field(default_factory=dict)  # How that file reads `schema`.

    @classmethod
    def for_schema(cls, schema: str | None, folder: Path, warehouse: str | None, time_unit: str | None) -> Self:
        root = Warehouse.at(warehouse).root
        if schema is not None:
            schema = schema_name(schema)
            if schema not in (known := impulse.schemas(root)) and known:
                warn(f"{schema} is not in {root}, so the app starts empty. There is {', '.join(known)}.")
        return cls(folder, root, schema, time_unit)

    @classmethod
    def for_report(cls, path: Path, folder: Path, warehouse: str | None, time_unit: str | None) -> Self:
        if path.suffix.lower() != ".toml":
            raise DefinitionError(f"The app opens report files, not {path.name}. report.save('r.toml') writes one.")
        if not path.resolve().is_relative_to(folder):
            raise DefinitionError(
                f"The app opens only files below the folder where it is started. Go to {path.parent}."
            )
        file = ReportFile.read(path)
        source, root = file.content.source, Warehouse.at(warehouse or file.content.warehouse).root
        config = {key: file.config[key] for key in _READING_KEYS if source and key in file.config}
        return cls(folder, root, source and schema_name(source), time_unit, path.resolve().relative_to(folder), config)

    def open(self, schema: str) -> impulse.Explorer:
        config = self.config if schema == self.schema else None
        return impulse.open(schema, warehouse=self.warehouse, time_unit=self.time_unit, config=config)


def schema_name(text: str) -> str:
    """Return `catalog.schema` without backticks, or raise the library's error."""
    return ".".join(split_name(text.strip(), "catalog.schema"))
