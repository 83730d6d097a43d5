"""One writer at a time, with nothing to clean up after a kill.

## Two runs at once

One run at a time writes a prefix; another raises `BusyError`. A killed run leaves nothing to clean up.

- In a folder, the lock is the system's, on the file `.{prefix}_run_lock`. A second run fails at once, and a kill frees
  it at once.
- In an object store or a catalog, it is a lease in the table `{prefix}_run_lock`, which is empty between runs. A second
  run waits for up to a minute, and a kill frees it within a minute. Machines that share a lease need clocks that agree
  to within 20 seconds.

The two do not see each other, so reach the same gold in one way only. `persist_results()` also raises `BusyError` if
gold was written after its pass began.
"""

import os
import random
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
import polars as pl
import pyarrow as pa

from impulse.engines.failures import storage_errors
from impulse.engines.protocol import Engine, Scope
from impulse.errors import BusyError, StorageError, TableNotFoundError

LEASE_SECONDS = 60.0
_RETRIES = 4
_CLAIMS = pa.schema({"token": pa.string(), "holder": pa.string(), "first": pa.bool_(), "expires": pa.float64()})


@contextmanager
def exclusive(engine: Engine, table: str, what: str, wait: float = 0) -> Iterator[Callable[[], None]]:
    """Hold the lock named by `table`, or raise `BusyError` after `wait` seconds. `what` names what it guards.

    Yields a function to call before each commit, which raises if the lock was lost.
    """
    folder = engine.folder(table)
    with _file_lock(folder, what, wait) if folder else _Lease(engine, table, what).held(wait) as check:
        yield check


@contextmanager
def _file_lock(folder: Path, what: str, wait: float) -> Iterator[Callable[[], None]]:
    """The operating system releases it when its process ends, however that happens."""
    lock = filelock.FileLock(folder.with_name(f".{folder.name}"))
    with storage_errors(f"lock {what}"):
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=wait)
        except filelock.Timeout:
            raise BusyError(f"Another process is writing {what}. Try again when it has finished.") from None
    try:
        yield lambda: None
    finally:
        lock.release()


class _Lease:
    """A claim in a Delta table, which lapses unless it is renewed.

    Each side appends its claim and then reads the table, so of two rivals at least one sees the other and gives way.
    """

    def __init__(self, engine: Engine, table: str, what: str) -> None:
        self._engine, self._table, self._what = engine, table, what
        self._token = uuid.uuid4().hex
        self._renewed = 0.0  # When the latest claim that is known to hold was made.
        self._is_lost = False
        self._renewing = threading.Lock()

    @contextmanager
    def held(self, wait: float) -> Iterator[Callable[[], None]]:
        self._acquire(wait)
        stop = threading.Event()
        keeper = threading.Thread(target=self._keep, args=(stop,), daemon=True)
        keeper.start()
        try:
            yield self._check
        finally:
            stop.set()
            keeper.join()
            with suppress(Exception):  # It lapses anyway, and this must not hide the run's own error.
                self._remove([self._token])
                self._engine.compact(self._table)

    def _acquire(self, wait: float) -> None:
        # Outwait the claims that are there now: only a holder that is alive renews its claim.
        deadline = max([time.time() + wait, *self._rivals(self._claims())["expires"]]) + LEASE_SECONDS / 30
        while len(rivals := self._try()):
            if time.time() > deadline:
                raise BusyError(f"{rivals['holder'][0]} is writing {self._what}. Try again when it has finished.")
            _pause()

    def _try(self) -> pl.DataFrame:
        """Take the lease, or return the claims that stand in the way."""
        if len(rivals := self._rivals(self._claims())):
            return rivals
        self._renewed = time.time()
        claims = self._claim(first=True)
        rivals, lapsed = self._rivals(claims), set(claims["token"]) - {self._token}
        self._remove([self._token] if len(rivals) else sorted(lapsed))
        return rivals

    def _keep(self, stop: threading.Event) -> None:
        while not stop.wait(LEASE_SECONDS / 6):
            with suppress(Exception):  # The check before the next commit tries again, and raises.
                self._check()

    def _check(self) -> None:
        with self._renewing:
            if not self._is_lost and (now := time.time()) > self._renewed + LEASE_SECONDS / 3:
                claims = self._claim(first=False)
                # After a renewal in good time, others can only be giving way. Whoever took over has removed our rows.
                is_contested = time.time() > self._renewed + LEASE_SECONDS * 2 / 3 and len(self._rivals(claims)) > 0
                self._is_lost = is_contested or not claims.filter(token=self._token)["first"].any()
                self._renewed = now
            if self._is_lost:
                raise BusyError(f"Another process took over {self._what} while this one was stalled. Run it again.")

    def _claim(self, first: bool) -> pl.DataFrame:
        holder = f"Process {os.getpid()} on {socket.gethostname()}"
        row = {"token": self._token, "holder": holder, "first": first, "expires": time.time() + LEASE_SECONDS}
        self._commit(pa.Table.from_pylist([row], _CLAIMS), Scope())
        return self._claims()

    def _claims(self) -> pl.DataFrame:
        try:
            return pl.DataFrame(self._engine.to_arrow(self._engine.scan(self._table)))
        except TableNotFoundError:
            return pl.DataFrame(_CLAIMS.empty_table())

    def _rivals(self, claims: pl.DataFrame) -> pl.DataFrame:
        return claims.filter(pl.col("token") != self._token, pl.col("expires") > time.time())

    def _remove(self, tokens: list[str]) -> None:
        if tokens:
            self._commit(_CLAIMS.empty_table(), Scope({"token": tokens}))

    def _commit(self, rows: pa.Table, scope: Scope) -> None:
        """Rivals write this table at the same time, so a commit may lose a race. Making one twice does no harm."""
        for _ in range(_RETRIES):
            with suppress(StorageError):
                return self._engine.replace(self._table, rows, scope)
            _pause()
        return self._engine.replace(self._table, rows, scope)


def _pause() -> None:
    time.sleep(random.uniform(0.2, 1) * LEASE_SECONDS / 60)
