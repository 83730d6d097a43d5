"""Tracks as a Plotly figure: a pane for each signal, one time axis, and conditions as shading behind them all."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go

from impulse.explore.times import SECOND, as_text
from impulse.explore.tracks import Cut, Track
from impulse.export.cuts import clipped
from impulse.series import SampleSeries
from impulse.series.plotting import BLUE, COLUMNS, as_plain_text
from impulse.series.thinning import line_of
from impulse.series.ticks import EARLIEST_DATE

MAX_PANES = 30
_PANE, _CAPTION, _TOP, _BOTTOM = 130, 30, 70, 60  # Heights in pixels.
_SHADES = ("230,159,0", "0,158,115", "204,121,167", "86,180,233", "213,94,0", "120,120,120")


def stacked_panes(tracks: Mapping[str, Track], units: Mapping[str, str | None], cut: Cut, title: str) -> go.Figure:
    signals = {name: track for name, track in tracks.items() if not track.is_condition}
    conditions = {name: track for name, track in tracks.items() if track.is_condition}
    count = max(len(signals), 1)
    height = count * (_PANE + _CAPTION)
    layout: dict[str, Any] = {"yaxis": {"visible": False}, "annotations": []}
    lines, is_thinned = [], False
    for at, (name, track) in enumerate(signals.items()):
        line, thinned = _line(track, cut)
        is_thinned |= thinned
        caption, axis = as_plain_text(f"{name} [{units[name]}]" if units.get(name) else name), at + 1 if at else ""
        lines.append(go.Scatter(name=caption, yaxis=f"y{axis}", **line))
        bottom = (count - 1 - at) / count
        top = bottom + _PANE / height
        kind = "linear" if track.texts is None else "category"
        layout[f"yaxis{axis}"] = {"domain": [bottom, top], "type": kind, "anchor": "x", "automargin": True}
        if track.texts is not None:
            layout[f"yaxis{axis}"]["categoryarray"] = [as_plain_text(text) for text in track.texts]
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": top, "xanchor": "left", "yanchor": "bottom"}
        text = caption if len(line["x"]) else f"{caption}: no data"
        layout["annotations"].append({"text": text, "showarrow": False, **place})
    has_date = cut.zero > EARLIEST_DATE * SECOND
    layout["xaxis"] = {
        "title": f"Seconds after {as_text(cut.zero)} UTC" if has_date else "Seconds after the start",
        "range": [_seconds(cut.start, cut), _seconds(cut.end, cut)],
        "anchor": f"y{count if count > 1 else ''}",
        "exponentformat": "none",
        "hoverformat": ".9~f",
        "showspikes": True,
        "spikemode": "across",
        "spikethickness": 1,
    }
    remark = "Thinned, with every peak kept. Give start and end to see each sample." if is_thinned else ""
    return go.Figure(
        lines or [go.Scatter(x=[], y=[], showlegend=False)],
        layout | {
            "title": {"text": as_plain_text(title), "subtitle": {"text": remark}},
            "shapes": [_shading(*one, cut, shade) for one, shade in zip(conditions.items(), cycle(_SHADES))],
            "showlegend": bool(conditions),
            "legend": {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"},
            "template": "plotly_white",
            "hovermode": "x",
            "height": height + _TOP + _BOTTOM + _CAPTION * bool(conditions),
            "margin": {"l": 60, "r": 20, "t": _TOP, "b": _BOTTOM},
        },
    )  # fmt: skip


def _seconds(times: Any, cut: Cut) -> Any:
    """The axis counts seconds, since Plotly's dates end at a tenth of a millisecond."""
    return (times - cut.zero) / SECOND


def _line(track: Track, cut: Cut) -> tuple[dict[str, Any], bool]:
    """Return the settings of its trace, and whether it is thinned."""
    line = line_of(clipped(track.series, (cut.start, cut.end)), COLUMNS)
    y: Any = line.values
    if track.texts is not None:
        y = [None if np.isnan(place) else as_plain_text(track.texts[int(place)]) for place in line.values]
    style: dict[str, Any] = {"mode": "markers", "marker": {"color": BLUE, "size": 5}}
    if isinstance(track.series, SampleSeries):
        style |= {"mode": "lines", "line": {"shape": "hv", "color": BLUE, "width": 1.5}}
        if (alone := _too_short(line.times, line.values, cut)).any():
            style |= {"mode": "lines+markers", "marker": {"color": BLUE, "size": alone * 4, "line": {"width": 0}}}
    trace = {"x": _seconds(line.times, cut), "y": y, "showlegend": False, "hovertemplate": "%{y}<extra></extra>"}
    return trace | style, line.shown < line.total


def _too_short(times: Any, values: Any, cut: Cut) -> Any:
    """Mark the start of each piece of a line that lies between gaps, and is too short to be seen."""
    ends = np.flatnonzero(np.isnan(values))
    starts = np.append(0, ends + 1)[:-1]
    marks = np.zeros(len(times), np.int8)
    marks[starts] = times[ends] - times[starts] < (cut.end - cut.start) / COLUMNS
    return marks


def _shading(name: str, track: Track, cut: Cut, shade: str) -> dict[str, Any]:
    """One shape for all hits, which a browser draws far faster than one each. Its outline shows the shortest."""
    part = clipped(track.series, (cut.start, cut.end))
    starts, ends = part.tstarts, getattr(part, "tends", part.tstarts)
    if len(starts) > COLUMNS:
        apart = starts[1:] - ends[:-1] > (cut.end - cut.start) / COLUMNS
        starts, ends = starts[np.append(True, apart)], ends[np.append(apart, True)]
    spans = zip(_seconds(starts, cut), _seconds(ends, cut), strict=True)
    return {
        "type": "path",
        "path": "".join(f"M{start:.9f},0V1H{end:.9f}V0Z" for start, end in spans) or "M0,0Z",
        "xref": "x",
        "yref": "paper",
        "layer": "below",
        "fillcolor": f"rgba({shade},0.25)",
        "line": {"color": f"rgba({shade},0.5)", "width": 1},
        "name": as_plain_text(name if len(starts) else f"{name}: {'no data' if track.is_lacking else 'never'}"),
        "showlegend": True,
    }
