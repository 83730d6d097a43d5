"""The libraries of the binary formats, which are optional."""

import importlib
import threading
from types import ModuleType

from impulse.errors import IngestError

# Threads that import one package at once can see it half built.
_importing = threading.Lock()


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an extra, or say how to install it."""
    try:
        with _importing:
            return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise IngestError(
            f'Reading it needs the package {package}. In your clone of Impulse, run: pip install ".[{extra}]"'
        ) from error
