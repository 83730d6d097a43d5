"""One writer at a time, with nothing to clean up after a kill."""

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

from impulse.engines.delta import storage_errors
from impulse.engines.protocol import Engine, Scope
from impulse.errors import BusyError, TableNotFoundError

LEASE_SECONDS = 60.0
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
        self._safe_until = 0.0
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

    def _acquire(self, wait: float) -> None:
        # Outwait the claims that are there now: only a holder that is alive renews its claim.
        deadline = max([time.time() + wait, *self._rivals(self._claims())["expires"]]) + 2
        while True:
            if (rivals := self._rivals(self._claims())).is_empty():
                claims = self._claim(first=True)
                if (rivals := self._rivals(claims)).is_empty():
                    return self._remove(claims.filter(pl.col("token") != self._token)["token"].unique().to_list())
                self._remove([self._token])
            if time.time() > deadline:
                raise BusyError(f"{rivals['holder'][0]} is writing {self._what}. Try again when it has finished.")
            time.sleep(random.uniform(0.2, 1))

    def _keep(self, stop: threading.Event) -> None:
        while not stop.wait(LEASE_SECONDS / 6):
            with suppress(Exception):  # The check before the next commit tries again, and raises.
                self._check()

    def _check(self) -> None:
        with self._renewing:
            if time.time() < self._safe_until:
                return
            claims = self._claim(first=False)
            # Whoever took over a lapsed claim has removed its rows.
            if not claims.filter(token=self._token)["first"].any() or not self._rivals(claims).is_empty():
                self._safe_until = 0
                raise BusyError(f"Another process took over {self._what} while this one was stalled. Run it again.")

    def _claim(self, first: bool) -> pl.DataFrame:
        now = time.time()
        holder = f"Process {os.getpid()} on {socket.gethostname()}"
        row = {"token": self._token, "holder": holder, "first": first, "expires": now + LEASE_SECONDS}
        self._engine.replace(self._table, pa.Table.from_pylist([row], _CLAIMS), Scope())
        claims = self._claims()
        self._safe_until = now + LEASE_SECONDS / 3
        return claims

    def _claims(self) -> pl.DataFrame:
        try:
            return pl.DataFrame(self._engine.to_arrow(self._engine.scan(self._table)))
        except TableNotFoundError:
            return pl.DataFrame(_CLAIMS.empty_table())

    def _rivals(self, claims: pl.DataFrame) -> pl.DataFrame:
        return claims.filter(pl.col("token") != self._token, pl.col("expires") > time.time())

    def _remove(self, tokens: list[str]) -> None:
        if tokens:
            self._engine.replace(self._table, _CLAIMS.empty_table(), Scope({"token": tokens}))
