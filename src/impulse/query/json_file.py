"""Config files."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from impulse.errors import DefinitionError


def read_json(path: Path) -> Any:
    try:
        # Given bytes, the json module finds the encoding itself, with or without a byte order mark.
        return json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    except UnicodeDecodeError as error:
        raise DefinitionError(f"{path} is not Unicode text ({error}). Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise DefinitionError(f"{path} is not valid JSON: {error}.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the key {key!r} stands {count} times in one object")
    return dict(pairs)
