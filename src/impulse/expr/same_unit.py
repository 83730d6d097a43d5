"""The operations whose result has the unit of their signal."""

from typing import Any

from impulse.expr.calls import FunctionCall

_KEEP_THE_UNIT = frozenset(
    {"abs", "absolute", "neg", "where", "clip", "shift", "readings", "sparse", "resample", "fill_gaps", "despike"}
    | {"rolling_average", "moving_mean", "moving_median", "moving_min", "moving_max", "moving_rms"}
    | {"lowpass", "highpass", "bandpass", "cfc", "order"}
)


def unit_source(expression: Any) -> Any:
    """Return what it is cut or filtered from, or else itself."""
    while True:
        call = getattr(expression, "_call", None)
        if call is None or isinstance(call, FunctionCall) or call.name not in _KEEP_THE_UNIT:
            return expression
        expression = expression._children[0]
