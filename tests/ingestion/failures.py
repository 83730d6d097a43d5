"""Making a change to silver fail between any two of its commits."""

import itertools
import shutil

from deltalake import DeltaTable
from deltalake.table import TableAlterer

from impulse.engines import delta
from impulse.errors import StorageError

COMMITS = [
    (DeltaTable, "delete"),
    (DeltaTable, "create_write_transaction"),
    (DeltaTable, "create"),
    (TableAlterer, "add_columns"),
    (TableAlterer, "set_table_properties"),
    (delta, "write"),
]


def fail_at(monkeypatch, step):
    """Make that commit to any table fail."""
    steps = itertools.count()
    for owner, name in COMMITS:

        def commit(*arguments, real=getattr(owner, name), **options):  # noqa: B008
            if next(steps) == step:
                raise OSError("No space left on device")
            return real(*arguments, **options)

        monkeypatch.setattr(owner, name, commit)


def broken_at_each_commit(site, monkeypatch, change):
    """Put the site into each state that a failure of `change` can leave, and yield."""
    saved = site.warehouse
    for step in itertools.count():
        site.warehouse = shutil.copytree(saved, saved.with_name(f"step {step}"))
        with monkeypatch.context() as patch:
            fail_at(patch, step)
            try:
                change()
            except StorageError:
                pass
            else:
                assert step > 3
                return
        yield
