"""Reading a report's gold tables with delta-rs alone, and making a run fail."""

from collections import Counter
from contextlib import suppress
from itertools import count

import pyarrow as pa
from deltalake import DeltaTable


def folders(fleet, prefix="r"):
    """Return the folder of each table by its name without the prefix, the run record's too."""
    logs = sorted(fleet.path("", "gold").glob(f"{prefix}_*/_delta_log/*.json"))
    return {log.parents[1].name.removeprefix(f"{prefix}_"): log.parents[1] for log in logs}


def content(fleet, prefix="r", stamps=False):
    """Return the columns and the rows of each gold table, as a dict and a multiset."""
    tables = {}
    for name, folder in folders(fleet, prefix).items():
        if not name.startswith("run_"):
            table = DeltaTable(folder)
            rows = pa.table(table.scan())
            rows = rows if stamps else rows.drop_columns("_created_at")
            columns = [(field.name, field.type.to_json()) for field in table.schema().fields]
            tables[name] = columns, Counter(map(repr, rows.to_pylist()))
    return tables


def assert_same(found, fresh):
    """A table that a fresh run does not create may be left over, if it is empty."""
    assert fresh.keys() <= found.keys()
    for name, (columns, rows) in found.items():
        wanted_columns, wanted = fresh.get(name, (columns, Counter()))
        assert columns == wanted_columns, name
        assert rows == wanted, f"{name} lacks {list(wanted - rows)[:3]} and has too many {list(rows - wanted)[:3]}"


def files(folder):
    """Return what tells whether anything below the folder was written."""
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file() and path.stat().st_size}


class CrashError(Exception):
    pass


def crash_step(fleet):
    """A test that crashes at every write takes every fourth on Spark, where a run takes seconds."""
    return 4 if fleet.spark else 1


def crash(report, at):
    """Run the report, and fail in place of its write number `at`, from 0. Return whether it came that far."""
    engine, writes = report.sink.engine, count()

    def replace(*arguments):
        if next(writes) == at:
            raise CrashError
        type(engine).replace(engine, *arguments)

    engine.replace = replace
    with suppress(CrashError):
        report.run()
    del engine.replace
    return next(writes) > at
