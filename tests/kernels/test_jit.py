"""How kernels are compiled."""

import os
import subprocess
import sys

import numpy as np
import pytest

from impulse.kernels._jit import kernel, read_only


def uncacheable(source):
    """Define kernels that have no file, and so no folder for a cache: as on a read-only install."""
    namespace = {"kernel": kernel, "__name__": "kernels"}
    exec(source, namespace)
    return namespace


def test_one_compilation_serves_all_layouts_even_without_a_cache():
    last = uncacheable("@kernel\ndef last(values):\n return values[-1] if len(values) else 0.0")["last"]
    assert last(np.empty(0)) == 0
    assert not last.dispatcher.signatures
    values = np.arange(5.0)
    assert [last(values), last(read_only(values)), last(values[::3])] == [4, 4, 3]
    assert len(last.dispatcher.signatures) == 1
    assert last.dispatcher.targetoptions["nogil"]


def test_arrays_are_guarded_without_a_copy():
    values = np.arange(5.0)
    view = read_only(values)
    assert np.shares_memory(view, values) and values.flags.writeable
    with pytest.raises(ValueError, match="read-only"):
        view[0] = 1


NESTED = """
import numpy as np
from impulse.kernels._jit import kernel

@kernel
def inner(values):
    return values[0] + 1

@kernel
def outer(values):
    return inner(values) * 2

print(outer(np.ones(1)), sum(outer.dispatcher.stats.cache_hits.values()))
"""


def test_a_damaged_cache_is_compiled_again(tmp_path):
    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, tmp_path / "nested.py"], env=environment, text=True).split()

    (tmp_path / "nested.py").write_text(NESTED)
    assert run() == ["4.0", "0"]
    for suffix, kept in [("nbi", 0), ("nbi", 0.5), ("nbc", 0), ("nbc", 0.5)]:
        files = list(tmp_path.glob(f"cache/*/*.{suffix}"))
        assert len(files) == 2
        for file in files:
            os.truncate(file, int(file.stat().st_size * kept))
        assert run() == ["4.0", "0"]
    assert run() == ["4.0", "1"]
