"""The tables of histograms and profiles, with one axis and with two."""

from typing import NamedTuple

import pyarrow as pa

_INT, _TEXT, _DOUBLE, _EDGES = pa.int32(), pa.string(), pa.float64(), pa.list_(pa.float64())


# For one axis and for two: the weight that no bin holds. With two axes, `below` and `above` are null.
OUTSIDE_TABLE = "histogram_outside_fact"
OUTSIDE_COLUMNS = pa.schema({"event_id": _INT, "below": _DOUBLE, "above": _DOUBLE, "outside": _DOUBLE})


class BinTables(NamedTuple):
    kind: str
    prefixes: tuple[str, ...]  # Of the columns that each axis has.
    dimension_table: str
    dimension_columns: pa.Schema
    fact_table: str
    fact_columns: pa.Schema
    outside_table: str = OUTSIDE_TABLE


ONE_AXIS = BinTables(
    "HISTOGRAM",
    ("",),
    "histogram_dimension",
    pa.schema(
        {
            "visual_id": _INT,
            "report_id": _INT,
            "name": _TEXT,
            "page_number": _INT,
            "description": _TEXT,
            "agg_type": _TEXT,
            "bins": _EDGES,
            "channel_name": _TEXT,
            "signal_expression": _TEXT,
            "weights_channel_name": _TEXT,
            "weights_expression": _TEXT,
            "values_unit": _TEXT,
            "bins_unit": _TEXT,
            "definition_hash": pa.int64(),
        }
    ),
    "histogram_fact",
    pa.schema(
        {
            "event_id": _INT,
            "bin_id": _INT,
            "hist_value": _DOUBLE,
            "lower_bound": _DOUBLE,
            "upper_bound": _DOUBLE,
            "bin_name": _TEXT,
        }
    ),
)

TWO_AXES = BinTables(
    "HISTOGRAM2D",
    ("x_", "y_"),
    "histogram2d_dimension",
    pa.schema(
        {
            "visual_id": _INT,
            "report_id": _INT,
            "page_number": _INT,
            "name": _TEXT,
            "description": _TEXT,
            "agg_type": _TEXT,
            "x_bins": _EDGES,
            "y_bins": _EDGES,
            "x_channel_name": _TEXT,
            "x_signal_expression": _TEXT,
            "y_channel_name": _TEXT,
            "y_signal_expression": _TEXT,
            "weights_channel_name": _TEXT,
            "weights_expression": _TEXT,
            "values_unit": _TEXT,
            "x_bins_unit": _TEXT,
            "y_bins_unit": _TEXT,
            "definition_hash": pa.int64(),
        }
    ),
    "histogram2d_fact",
    pa.schema(
        {
            "event_id": _INT,
            "x_bin_id": _INT,
            "y_bin_id": _INT,
            "hist_value": _DOUBLE,
            "x_lower_bound": _DOUBLE,
            "x_upper_bound": _DOUBLE,
            "y_lower_bound": _DOUBLE,
            "y_upper_bound": _DOUBLE,
            "x_bin_name": _TEXT,
            "y_bin_name": _TEXT,
        }
    ),
)


def _profile_tables(kind: str, *prefixes: str) -> BinTables:
    def per_axis(**columns: pa.DataType) -> dict[str, pa.DataType]:
        return {prefix + name: kind for prefix in prefixes for name, kind in columns.items()}

    dimension = {"visual_id": _INT, "report_id": _INT, "name": _TEXT, "page_number": _INT, "description": _TEXT}
    dimension |= per_axis(bins=_EDGES, channel_name=_TEXT, signal_expression=_TEXT, bins_unit=_TEXT)
    dimension |= dict.fromkeys(["values_name", "values_expression", "values_unit", "duration_unit"], _TEXT)
    facts = {"event_id": _INT} | per_axis(bin_id=_INT, lower_bound=_DOUBLE, upper_bound=_DOUBLE, bin_name=_TEXT)
    facts |= dict.fromkeys(["mean", "min", "max", "duration", "integral"], _DOUBLE)
    dimension_columns = pa.schema(dimension | {"definition_hash": pa.int64()})
    tables = f"{kind}_dimension", dimension_columns, f"{kind}_fact", pa.schema(facts), "profile_outside_fact"
    return BinTables(kind.upper(), prefixes, *tables)


PROFILES = (_profile_tables("profile", ""), _profile_tables("profile2d", "x_", "y_"))
