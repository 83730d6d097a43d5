"""The options of the MDF data sources."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, PositiveFloat, PositiveInt, ValidationError

from impulse.errors import DefinitionError, suggest


class Options(BaseModel, frozen=True):
    path: str = ""
    files: str = ""
    time_dtype: Literal["float64", "float32"] = "float64"
    value_dtype: Literal["float64", "float32"] = "float64"
    absolute_time: bool = False
    run_length_encoding: bool = False
    partitioning: Literal["group", "stripe"] = "group"
    target_partition_mb: PositiveFloat = 64
    stripe_target_mb: PositiveFloat = 128
    max_groups_per_partition: PositiveInt = 64

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        settings = {key.lower(): value for key, value in given.items()}
        for key in settings.keys() - cls.model_fields.keys():
            raise DefinitionError(f"{key!r} is not an option for MDF files. {suggest(key, cls.model_fields)}")
        words = {key: str(settings[key]).lower() for key in settings.keys() - {"path", "files"}}
        try:
            return cls.model_validate(settings | words)
        except ValidationError as error:
            first = error.errors()[0]
            raise DefinitionError(
                f"The option {first['loc'][0]} cannot be {first['input']!r}. {first['msg']}."
            ) from None

    @property
    def time_type(self) -> str:
        return "float64" if self.absolute_time else self.time_dtype

    def find_files(self) -> list[Path]:
        if not self.path:
            raise DefinitionError("Give the folder of the MDF files as the option 'path'.")
        root = Path(self.path).absolute()
        if names := [name.strip() for name in self.files.split(",") if name.strip()]:
            paths = list(dict.fromkeys(root / name for name in names))
            for path in (path for path in paths if not path.is_file()):
                raise DefinitionError(f"The option 'files' names {path}, which is not a file.")
            return paths
        if root.is_file():
            return [root]
        paths = sorted(path for path in root.rglob("*") if path.suffix.lower() == ".mf4" and path.is_file())
        if not paths:
            raise DefinitionError(f"There is no .mf4 file in {root}.")
        return paths
