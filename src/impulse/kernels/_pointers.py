"""Arrays by their addresses, for kernels that read many which lie apart. Each function is here as Python and as LLVM.

Numba's cache misses an edit to this file. Edit `bundles.py` with it.
"""

import ctypes
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

LANES = 16


def address_of(array: NDArray[Any]) -> int:
    """Return where a contiguous array begins."""
    return int(array.__array_interface__["data"][0])


def ints_at(address: int) -> Any:
    """Return the 64-bit integers at an address, to be indexed. Whoever gave the address keeps them alive."""
    return ctypes.cast(int(address), ctypes.POINTER(ctypes.c_int64))


def floats_at(address: int) -> Any:
    """Likewise for doubles."""
    return ctypes.cast(int(address), ctypes.POINTER(ctypes.c_double))


def continuing(starts: Any, ends: Any, values: Any, at: int, low: float, high: float) -> int:
    """Of `LANES` samples from `at` on, count the first that each touch the one before and lie in `[low, high)`.

    Compiled, it looks at all at once. LLVM does not do that by itself for a loop that may end early.
    """
    stay = [starts[i] == ends[i - 1] and low <= values[i] < high for i in range(at, at + LANES)]
    return [*stay, False].index(False)


def teach(numba: Any) -> None:
    """Let kernels call these functions."""
    from llvmlite import ir
    from numba.extending import lower_builtin, type_callable

    ints, floats = numba.types.CPointer(numba.int64), numba.types.CPointer(numba.float64)

    def cast(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(signature.return_type))

    def address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ptrtoint(context.make_array(signature.args[0])(context, builder, args[0]).data, ir.IntType(64))

    def count(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        starts, ends, values, at, low, high = args
        doubles, word = ir.VectorType(low.type, LANES), at.type

        def load(pointer: Any, first: Any, kind: Any) -> Any:
            return builder.load(builder.bitcast(builder.gep(pointer, [first]), kind.as_pointer()), align=8)

        def spread(number: Any) -> Any:
            first = builder.insert_element(doubles(None), number, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

        words, held = ir.VectorType(word, LANES), load(values, at, doubles)
        touch = builder.icmp_signed("==", load(starts, at, words), load(ends, builder.sub(at, word(1)), words))
        inside = builder.and_(
            builder.fcmp_ordered(">=", held, spread(low)), builder.fcmp_ordered("<", held, spread(high))
        )
        bits = builder.zext(builder.bitcast(builder.and_(touch, inside), ir.IntType(LANES)), word)
        return builder.cttz(builder.not_(bits), ir.IntType(1)(0))

    def define(function: Callable[..., Any], typer: Callable[..., Any], code: Callable[..., Any], *takes: Any) -> None:
        type_callable(function)(lambda context: typer)
        lower_builtin(function, *takes)(code)

    define(address_of, lambda array: numba.int64, address, numba.types.Array)
    define(ints_at, lambda address: ints, cast, numba.int64)
    define(floats_at, lambda address: floats, cast, numba.int64)
    takes = ints, ints, floats, numba.int64, numba.float64, numba.float64
    define(continuing, lambda starts, ends, values, at, low, high: numba.int64(*takes), count, *takes)
