"""The one way a loop gets compiled."""

import functools
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from impulse.garbage import loading_a_library
from impulse.kernels import _pointers

Times: TypeAlias = NDArray[Any]  # int64 or float64, and the same for all times in one call.
Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]

_ARRAY = np.ndarray
_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile `function` on first use, to run without the GIL, and keep the machine code on disk where possible.

    - Arguments are positional. Arrays arrive read-only and contiguous, so a kernel allocates what it returns.
    - Arrays in a tuple arrive as they are, to be filled. NumPy allocates large ones in half the time.
    - A call whose arrays are all empty runs as plain Python: finding an expression's type compiles nothing.
    - A kernel may call kernels of its own file only, because Numba's cache misses edits to other files.
    - One whose name begins with an underscore is only for those. It is compiled as a part of them, which is quicker.
    - Allocating, slicing and `np.` functions each add up to 0.2 s to the first run. Common kernels avoid them.
    """
    return cast(_Function, _Kernel(function))


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Return a contiguous view that cannot be written to. Only a strided array is copied."""
    flags = array.flags
    if not flags.writeable and flags.c_contiguous:
        return array
    view = array.view() if flags.c_contiguous else array.copy()
    view.setflags(write=False)
    return view


@functools.cache
def _numba() -> Any:
    import numba  # Slow to import, and not needed by a run that finds nothing to do.

    _pointers.teach(numba)
    return numba


class _Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.py_func = function
        self._is_inner = function.__name__.startswith("_")

    def __call__(self, *args: Any) -> Any:
        if self._is_inner:  # Its caller runs as plain Python.
            return self.py_func(*args)
        ready = [read_only(arg) if isinstance(arg, _ARRAY) else arg for arg in args]
        for arg in args:
            if isinstance(arg, _ARRAY) and arg.size:
                return self.dispatcher(*ready) if "dispatcher" in vars(self) else self._first_call(ready)
        return self.py_func(*ready)

    @loading_a_library()
    def _first_call(self, args: list[Any]) -> Any:
        return self.dispatcher(*args)

    @functools.cached_property
    def dispatcher(self) -> Any:
        jit = functools.partial(_numba().njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
        if self._is_inner:
            return jit(no_cpython_wrapper=True)(self.py_func)
        try:
            cached = jit(cache=True)(self.py_func)
        except RuntimeError:  # No folder is writable.
            return jit()(self.py_func)
        for file in Path(cached.stats.cache_path).glob(f"*.{self.py_func.__name__}-*.nb[ic]"):
            _remove_if_damaged(file)
        return cached

    @property
    def _numba_type_(self) -> Any:
        """Let one kernel call another."""
        return self.dispatcher._numba_type_

    def __reduce__(self) -> str:
        return self.py_func.__qualname__


def _remove_if_damaged(file: Path) -> None:
    """Numba compiles again if a file of its cache is missing, but fails on one that a power cut left empty or cut."""
    try:
        with file.open("rb") as content:
            pickle.load(content)
            if file.suffix == ".nbi":  # An index has Numba's version, and then its entries.
                pickle.load(content)
    except Exception:  # Unpickling damaged bytes may raise anything.
        file.unlink(missing_ok=True)
