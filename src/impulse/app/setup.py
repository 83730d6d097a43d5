"""What the app was started on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import impulse
from impulse.draft.files import opened_bytes
from impulse.draft.outline import owner_of
from impulse.draft.text import value_at
from impulse.engines.warehouse import Warehouse, local_path, split_name
from impulse.errors import DefinitionError, warn
from impulse.report.definition import ReportFile
from impulse.report.definition.document import Document, Mistakes

_READING_KEYS = ("source", "query_engine")  # Those of a report's config that say how silver is read.


@dataclass(frozen=True)
class AppSetup:
    folder: Path  # Report files are read and written only below it.
    warehouse: str
    schema: str | None = None  # That of a tab whose address names none.
    time_unit: str | None = None
    file: Path | None = None  # The report file, from `folder`.
    config: Mapping[str, Any] = field(default_factory=dict)  # How that file reads `schema`.
    db_settings: Mapping[str, Any] = field(default_factory=dict)  # The only ones that a report may give its DB.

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
        file = _read(path)
        source, root = file.content.source, Warehouse.at(warehouse or file.content.warehouse).root
        is_near = (local := local_path(root)) is not None and local.resolve().is_relative_to(folder)
        if not (warehouse or is_near or root == Warehouse.at().root):
            raise DefinitionError(f"{path} names a warehouse elsewhere. If you mean that, add --warehouse {root}")
        config = {key: file.config[key] for key in _READING_KEYS if source and key in file.config}
        name, db_settings = path.resolve().relative_to(folder), _db_settings(file.document.data)
        return cls(folder, root, source and schema_name(source), time_unit, name, config, db_settings)

    def open(self, schema: str) -> impulse.Explorer:
        config = self.config if schema == self.schema else None
        return impulse.open(schema, warehouse=self.warehouse, time_unit=self.time_unit, config=config)


def _read(path: Path) -> ReportFile:
    """A mistake in an entity can be corrected in the app. One in the settings leaves open what to show."""
    document = Document(path, opened_bytes(path))
    file = ReportFile(document, tolerant=True, db_settings=_db_settings(document.data))
    Mistakes(one for one in file.mistakes if not owner_of(document.data, one.keys)).raise_any()
    return file


def _db_settings(data: Mapping[str, Any]) -> Mapping[str, Any]:
    """They can name any place. Whoever imports a DB of their own and names the file vouches for them."""
    engine = value_at(data, ("config", "query_engine"))
    name, settings = (value_at(engine, (key,)) for key in ("measurement_db", "measurement_db_config"))
    return settings if isinstance(name, str) and name != "MeasurementDB" and isinstance(settings, dict) else {}


def schema_name(text: str) -> str:
    """Return `catalog.schema` without backticks, or raise the library's error."""
    return ".".join(split_name(text.strip(), "catalog.schema"))
