"""Getting a function to the executors, and its exception back.

## Your code on the executors

Executors need the same Impulse as the driver, with its dependencies, in the Python that `PYSPARK_PYTHON` names. If one
lacks the package, or has other code than the driver, the run stops and says so.

- Sent along with each run: the functions and classes in your script, and in your own modules that it imports at the
  top.
- To be installed on the executors: libraries, modules that are imported inside a function, and modules whose functions
  use a lock or a connection.

An exception in a UDF arrives as the same `UserFunctionError` as without Spark. Spark may retry a task, so a UDF may be
called twice for a container; its rows count once.
"""

import base64
import hashlib
import io
import pickle
import re
import socket
import sys
import threading
import traceback
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeAlias

import cloudpickle
import pyarrow as pa

from impulse.engines.spool import Spool
from impulse.errors import DefinitionError, ImpulseError
from impulse.fingerprint import libraries

Stage: TypeAlias = Callable[[Iterator[pa.RecordBatch]], Iterator[pa.RecordBatch]]

_registering = threading.Lock()


class StageSender:
    """Sends one query's stages to the executors. Their exceptions come back in Spark's message, after a random mark."""

    def __init__(self) -> None:
        self._mark = uuid.uuid4().hex

    def send(self, stage: Stage) -> Stage:
        """Return the stage as a function for `mapInArrow`."""
        mark, pickled, home, release = self._mark, dumps(stage), _home(), _release()

        # This travels as code and uses no global, so it also runs where the package is missing.
        def run(batches: Any) -> Any:
            try:
                from impulse.engines.spark import shipping

                if shipping._home() != home and shipping._release() != release:
                    raise ImportError("they have another version of it")
            except (ImportError, AttributeError) as error:
                raise RuntimeError(f"{mark} lacks {error}") from None
            try:
                yield from shipping._run(pickled, batches)
            except Exception as error:
                raise RuntimeError(f"{mark} raised {shipping._as_text(error)}") from None

        return run

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Raise what a stage raised, in place of Spark's account of it."""
        try:
            yield
        except Exception as error:
            if not (found := re.search(f"{self._mark} (lacks|raised) (.+)", str(error))):
                raise
            if found[1] == "lacks":
                raise ImpulseError(
                    f"Spark's executors cannot run Impulse: {found[2]}. Install the same version of "
                    "impulse-analytics there as on the driver, with its dependencies; docs/how-to/spark.md says how."
                ) from None
            original, cause = _from_text(found[2])
            raise original from cause


def dumps(value: object) -> bytes:
    """Pickle the user's own modules as code: an executor may lack them, or hold an older edition in memory."""
    with _registering:
        pickler = _WithUserCode(stream := io.BytesIO())
        try:
            pickler.dump(value)
            return stream.getvalue()
        except (pickle.PicklingError, TypeError):
            pass  # A module holds something like a lock or a connection, so the executors have to import it.
        finally:
            for module in pickler.registered:
                cloudpickle.unregister_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(value))
    except (pickle.PicklingError, TypeError) as error:
        raise DefinitionError(
            f"A function cannot be sent to Spark's executors: {error}. Create that object inside the function."
        ) from error


def loads(pickled: bytes) -> Any:
    try:
        return pickle.loads(pickled)
    except ImportError as error:
        raise DefinitionError(
            f"A function needs a module that Spark's executors lack: {error}. Install it there as well."
        ) from error


class _WithUserCode(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.registered: list[ModuleType] = []

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, FunctionType | type | ModuleType):
            module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
            if module and _is_users(module) and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                self.registered.append(module)
        return super().reducer_override(value)


def _is_users(module: ModuleType) -> bool:
    name, file = module.__name__, str(vars(module).get("__file__"))
    if not file.endswith(".py") or sys.modules.get(name) is not module or libraries.release(name) is not None:
        return False
    # A cluster may have its libraries anywhere, but an installer leaves its records beside them.
    root = Path(file).parents[name.count(".") + file.endswith("__init__.py") :][:1]
    return not name.startswith(("pyspark", "py4j")) and not any(map(_has_installs, root))


@cache
def _has_installs(folder: Path) -> bool:
    return any(folder.glob("*.dist-info"))


def _run(pickled: bytes, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A worker outlives its task, so it must not keep modules that the user may edit before the next."""
    before = set(sys.modules)
    yield from _after_its_input(loads(pickled), batches)
    new = {name: module for name, module in list(sys.modules.items()) if name not in before}
    for name in [name for name, module in new.items() if isinstance(module, ModuleType) and _is_users(module)]:
        del sys.modules[name]


def _after_its_input(stage: Stage, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Hold a stage's output back while Spark is feeding it. Both share a socket, which can stall if both ways fill."""
    spool, held, is_fed = Spool(), [], False

    def feeding() -> Iterator[pa.RecordBatch]:
        nonlocal is_fed
        yield from batches
        is_fed = True

    for batch in stage(feeding()):
        if is_fed:
            yield batch
        else:
            held.append(spool.put(pa.Table.from_batches([batch])))
    for rows in held:
        yield from rows().to_batches()


def _home() -> tuple[str, str]:
    return socket.gethostname(), __file__


@cache
def _release() -> str:
    """Digest the package's code. Two installs from git may share a version number and still differ."""

    def code(folder: Traversable) -> Iterator[bytes]:
        for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
            if entry.is_dir():
                yield from code(entry)
            elif entry.name.endswith(".py"):
                yield from entry.read_bytes().splitlines()

    return hashlib.sha256(b"\n".join(code(resources.files("impulse")))).hexdigest()


def _as_text(error: BaseException) -> str:
    pair = [_portable(one) for one in (error, error.__cause__) if one is not None]
    return base64.b64encode(zlib.compress(pickle.dumps(pair))).decode()


def _portable(error: BaseException) -> tuple[bytes, str, list[Any]]:
    """Return the pickle, if there can be one, the message and the traceback, which no pickle keeps."""
    try:
        pickled = cloudpickle.dumps(error)
    except Exception:
        pickled = b""
    return pickled, f"{type(error).__name__}: {error}", list(map(tuple, traceback.extract_tb(error.__traceback__)[-8:]))


def _from_text(text: str) -> tuple[BaseException, BaseException | None]:
    error, *causes = (_revived(*one) for one in pickle.loads(zlib.decompress(base64.b64decode(text.split()[0]))))
    return error, causes[0] if causes else None


def _revived(pickled: bytes, message: str, frames: list[Any]) -> BaseException:
    try:
        error: BaseException = pickle.loads(pickled)
    except Exception:
        error = RuntimeError(message)
    if not isinstance(error, ImpulseError):
        error.add_note(f"On the executor:\n{''.join(traceback.format_list(frames))}")
    vars(error)["_executor_frames"] = frames  # For the command, which shows the user's own lines.
    return error
