"""Recordings and their channels as a notebook shows them."""

from contextlib import suppress
from typing import Any

import polars as pl

from impulse.errors import DataError
from impulse.explore.reading import SilverReading
from impulse.explore.times import SECOND, as_text, extent_of
from impulse.html.templates import TEMPLATES
from impulse.ingestion.summary import counted
from impulse.ingestion.tables import CONTAINERS, SCHEMAS

_RECORDINGS, _CHANNELS, _TEXTS = 10, 50, 6
_PAGE = """\
<div class="tex2jax_ignore mathjax_ignore">
  <p><strong>{{ title }}</strong></p>
  {% for caption, rows in tables %}
  <p>{{ caption }}</p>
  <table>
    <tr>{% for head in rows.columns %}<th style="text-align: left">{{ head }}</th>{% endfor %}</tr>
    {% for row in rows.rows() %}
    <tr>
      {% for cell in row %}
      <td style="text-align: left">{{ "" if cell is none else "%.7g" % cell if cell is float else cell }}</td>
      {% endfor %}
    </tr>
    {% endfor %}
  </table>
  {% endfor %}
</div>
"""


def as_html(title: str, reading: SilverReading) -> str:
    containers = reading.containers_with_tags()
    tables = [_table(_for_people(containers.head(_RECORDINGS), reading), len(containers), "recording", "containers")]
    with suppress(DataError):  # Its channels have no names.
        channels = reading.channel_totals().drop(["containers"] if len(containers) == 1 else [])
        more = pl.when(pl.col("texts").list.len() > _TEXTS).then(pl.lit(", …")).otherwise(pl.lit(""))
        shown = channels.head(_CHANNELS).with_columns(pl.col("texts").list.head(_TEXTS).list.join(", ") + more)
        tables.append(_table(shown, len(channels), "channel", "channels"))
    return TEMPLATES.from_string(_PAGE).render(title=title, tables=tables)


def _table(rows: pl.DataFrame, total: int, noun: str, method: str) -> tuple[str, pl.DataFrame]:
    rest = f"; these are the first {len(rows)}, and {method}() gives all" if len(rows) < total else ""
    return counted(total, noun) + rest, pl.DataFrame([column for column in rows if column.count()])


def _for_people(containers: pl.DataFrame, reading: SilverReading) -> pl.DataFrame:
    """Show the bounds as a date and a length, and leave out what only ingest reads."""
    times: list[dict[str, Any]] = []
    with suppress(DataError):  # The unit of time is not known.
        for row in containers.iter_rows(named=True):
            start, stop, _ = extent_of(row, reading.time_unit, reading.settings)
            length = None if start is None or stop is None else (stop - start) / SECOND
            times.append({"start (UTC)": None if start is None else as_text(start)[:19], "length (s)": length})
    hidden = SCHEMAS[CONTAINERS].names if "file_hash" in containers else ["start_ts", "stop_ts"] if times else []
    first = [containers[name] for name in ("container_id", "file_name") if name in containers] + [*pl.DataFrame(times)]
    shown = {*hidden, *(column.name for column in first)}
    return pl.DataFrame([*first, *(column for column in containers if column.name not in shown)])
