"""What people look at: the page, the display of a report in a notebook, and plots of series.

## What the page has

`impulse run --html` and `report.to_html` draw the report's gold tables, or its last pass if that was not written.
`impulse html` and `write_gold_html` need only the tables. The page has these sections:

- **Overview:** containers, recorded time (`stop_ts` less `start_ts`) and filters.
- **Limits or requirements:** the verdicts on containers and instances, the least coverage, and each that did not pass.
  An instance has its time, its value and the channels around it.
- **One per `Page`**, under its `title`. Histograms are bars or heat maps, with their values under *Numbers*, and what
  lies outside their edges. Rainflow counts have a logarithmic scale. Profiles are lines or maps. Statistics and damage
  are tables: click a head to sort, point at a cell for all its digits. A `KpiTable` also has a chart of trends. A kind
  of your own has the [view](entities.md#view) that it declares, or else a table of its rows.
- **Events:** count, total time, a timeline per container, and the ten longest instances with the event's channels
  around them.
- **Sources:** the containers, and the version of each silver table that the numbers came from.

The bar at the top chooses containers, compares groups by any of the `measurement_dimensions`, and switches to shares. A
bin's share is of its group's total, what lies outside the edges included; an event's is of the group's recorded time.
Each `Exposure` adds a position that scales to its target. A group keeps its colour whichever containers are chosen, and
what you have sorted or opened stays so. Point at a trace or a timeline for the time of day, in UTC, and the values
there. A printout shows the current choice, with every failure that the page holds.

Names, units and descriptions are the script's. Where it gives none, the page takes the expression and silver's unit.
All bins are drawn equally wide, and a float's rounding is left out: 0.30000000000000004 reads 0.3. A name that a chart
shortens stands in full below it. The file holds the `measurement_dimensions` of every container and samples around the
listed instances, so mail it only to those who may see them.

## When the tables have changed

The page shows gold as the last run left it, and traces from the silver versions which that run read. Titles and views
are in the run record, so a run stores a change to them without recomputing anything.

- **A run is writing or has crashed, or a gold table was dropped.** That is an error, and an existing page stays.
- **Silver has changed since the run.** The page has the run's numbers and traces, and a warning at the top.
- **Those silver versions were vacuumed.** It has traces of the containers that are known to be unchanged, and a note
  that names the others. Where the Delta log no longer tells, that is known only of ingested silver.
- **Silver was dropped, or a source is a view.** It has no traces, and a note with the cause.
- **Gold [keeps containers that silver lacks](reports.md#containers-that-silver-lacks).** It has their numbers while the
  definitions are the same, no traces, and a note.
- **The report has a custom DB or solver.** Only `to_html` and `impulse run --html` give traces: custom settings may
  hold credentials, so they are not stored.
- **Gold has no run record**, as when Databricks' Impulse wrote it. The page has no traces, filters or sources, and
  histograms as they are stored.
- **The unit of time is not known.** Times are in ticks, unless `--time-unit` names it.

## Large reports

Totals, histograms and summaries always cover everything. Details are cut down beyond
[these limits](limits.md#what-the-html-page-shows), and the page says by how much.

- **Containers** are pooled by the dimensions with the fewest values. That starts sooner if they have very many bins or
  points of curves, or dozens of events.
- **Statistics** keep the longest instances of each container, and **your own kinds** the rows of the first containers.
- **A `KpiTable`** keeps an even sample, with no running sums. A row's times count as three numbers. A chart draws 4,000
  dots, of which one may stand for others close by.
- **Curves** have the mean over each of equal stretches.
- **Spectra** have neighbouring lines averaged, first those of high frequency, which lowers narrow peaks and keeps the
  RMS. The curve of all containers together stays finer.
- **Overlays** have every instance in the median and the envelope. With thousands, the median may be rounded, by at most
  0.2 % of the envelope's height. With over 1,000 containers or 20,000 instances, neighbouring cells may be joined, down
  to about 40, before containers are pooled.
- **Timelines** draw instances that begin close together as one mark, which is as dense as they are.
- **Traces** are those of an event's ten longest instances; with up to 25 containers, of more. A thinned trace keeps the
  lowest and the highest reading of each stretch.
- **Containers that miss a limit** are all listed, up to 50,000 in all limits.
- **Instances that miss a requirement** are the first of each container, failures first. Their traces come from at most
  25 containers.
- **Groups** in a chart are those with the most recorded time.

## In a notebook

A report at the end of a cell shows its events and aggregations, with instance counts and the results of limits once it
has run. `report.table(name)` returns a gold table as a Polars DataFrame, also after a run without a sink.

`query.series(expression, container_id).plot()` gives a Plotly figure of a signal, a condition or points. A long series
is thinned like a trace, so cut it with `where` to see every sample.
"""

from impulse.html.page import write_gold_html, write_report
from impulse.html.summary import report_summary

__all__ = ["report_summary", "write_gold_html", "write_report"]
