"""Small silver tables, and short ways to ask them something."""

import polars as pl

from impulse import DefaultSolver, MeasurementDB, MeasurementDBConfig, SolverConfig
from tests.support.fleet import eager

KEY = ["container_id", "channel_id"]


def table(columns, *rows):
    return pl.DataFrame(list(rows), columns.split(), orient="row", infer_schema_length=None)


def constants(columns, *rows):
    """Return the three required tables. A row is a container, a channel, its one value over [0, 10), and `columns`."""
    channels = table(f"container_id channel_id value {columns}", *rows)
    return {
        "container_metrics": channels.select("container_id", start_ts=0, stop_ts=10).unique(),
        "channel_metrics": channels.drop("value"),
        "channels": channels.select(*KEY, pl.col("value").cast(float), tstart=0, tend=10),
    }


def as_tags(channel_metrics):
    """Return the EAV form of a wide channel_metrics."""
    tags = channel_metrics.unpivot(index=KEY, variable_name="key").drop_nulls("value")
    return {"channel_metrics": channel_metrics.select(KEY), "channel_tags": tags}


def store(fleet, tables):
    for name, rows in tables.items():
        fleet.write(name, rows)
    return fleet


def query_of(fleet, engine=None, **solver_config):
    """Return a new query on the fleet's silver, with these settings."""
    return fleet.report(query_engine={"solver_config": solver_config, **(engine or {})}).db.query


def in_memory(tables):
    """Return a query on frames, which can have types that Delta lacks."""
    return MeasurementDB(MeasurementDBConfig.for_debug(tables)).query


def solver(**solver_config):
    return DefaultSolver(config=SolverConfig.from_dict(solver_config))


def solved(query, *selections, **arguments):
    """Return, by container, the value of the one selection or the tuple of several."""
    named = [selection.alias(f"column{at}") for at, selection in enumerate(selections)]
    rows = eager(query.select(*named).solve(**arguments)).rows()
    assert len({row[0] for row in rows}) == len(rows)
    return {container: values[0] if len(values) == 1 else tuple(values) for container, *values in rows}


def population(query, *conditions, **arguments):
    return sorted(solved(query.where(*conditions), **arguments))


def maxima(query, *signals, **arguments):
    return solved(query, *(signal.max() for signal in signals), **arguments)
