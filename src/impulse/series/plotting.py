"""The four value types as Plotly figures."""

import html
from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from impulse.series.thinning import line_of
from impulse.series.ticks import EARLIEST_DATE, LATEST_DATE, seconds_in

if TYPE_CHECKING:
    from impulse.series.base import Series

COLUMNS = 2500  # Stretches of time that a line is thinned to: more than a screen has pixels.
BLUE = "#1f5fa8"


def plot(series: "Series", title: str | None = None) -> Any:
    line, valued, held = line_of(series, COLUMNS), "values" in series._columns, hasattr(series, "tends")
    x, x_title = _axis(line.times, series.tick.unit)
    y = [one and as_plain_text(one) for one in line.values] if line.values.dtype == object else line.values
    style = {"line": {"shape": "hv", "color": BLUE, "width": 1.5 if valued else 28}}
    figure = go.Figure(go.Scatter(x=x, y=y, mode="lines" if held else "markers", marker_color=BLUE, **style))
    part = f"{line.shown:,} of {line.total:,} are drawn{', peaks included' if valued else ''}"
    remark = "Empty" if not line.total else part if line.shown < line.total else ""
    return figure.update_layout(
        title={"text": as_plain_text(title or ""), "subtitle": {"text": remark}},
        xaxis={"title": x_title},
        yaxis={"visible": valued, "type": "category" if line.values.dtype == object else "linear"},
        yaxis_categoryarray=[as_plain_text(one) for one in line.states] or None,
        template="plotly_white",
        height=380 if valued else 220,
        margin={"l": 60, "r": 20, "t": 60, "b": 50},
    )


def _axis(times: NDArray[Any], unit: str | None) -> tuple[NDArray[Any], str]:
    if (scale := seconds_in(unit)) is None:
        if len(times) and abs(times[0]) > 2**53:  # A browser would round them.
            return times - times[0], f"Ticks after {times[0]}"
        return times, "Ticks"
    if len(times) and EARLIEST_DATE < times[0] * scale <= times[-1] * scale < LATEST_DATE:
        return np.round(times * (scale * 1e6)).astype("datetime64[us]"), "Time (UTC)"
    return times * scale, "Time (s)"


def as_plain_text(text: str) -> str:
    """Escape text for a figure, since Plotly obeys some HTML, and LaTeX between dollar signs."""
    return html.escape(str(text), quote=False).replace("$", "&#36;")
