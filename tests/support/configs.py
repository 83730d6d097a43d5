"""Configs, and parts of configs, in the shapes that Impulse documents."""

SOURCE = {
    "container_metrics_table": "fleet.silver.container_metrics",
    "channel_metrics_table": "fleet.silver.channel_metrics",
    "channels_uri": "fleet.silver.channels",
}
QUICK = {
    "source": SOURCE | {f"{name}_table": f"fleet.silver.{name}" for name in ("container_tags", "channel_tags")},
    "unity_sink": {"catalog": "fleet", "schema": "gold", "table_prefix": "my_report"},
    "query_engine": {"solver": "DefaultSolver", "data_type": "RAW"},
    "container_filters": {
        "tag_filters": [[{"tag_name": "uut_id", "comparator": "==", "value": "ABC123", "cast_type": "string"}]],
        "metric_filters": [
            [
                {
                    "column_name": "start_dt",
                    "comparator": ">=",
                    "value": "2025-04-27T05:20:54.000Z",
                    "value_type": "timestamp",
                }
            ]
        ],
    },
    "measurement_dimensions": ["container_id", "vehicle_key", "start_ts", "stop_ts"],
}


def reading(**solver_config):
    return {"query_engine": {"solver": "DefaultSolver", "solver_config": solver_config}}


RENAMED_AND_FILTERED = reading(
    project_id="my_project",
    container_tags={"column_name_mapping": {"entity_id": "container_id"}, "filters": {"parent_id": "my_parent_id"}},
    container_metrics={"column_name_mapping": {"start_dt": "tstart", "stop_dt": "tend"}},
    channel_metrics={"column_name_mapping": {}},
    channel_mapping={"column_name_mapping": {}, "filters": {"toolbox_id": "my_toolbox"}},
    channels={"column_name_mapping": {}, "filters": {"source": "live"}},
)
MEASUREMENT_ID = reading(container_metrics={"column_name_mapping": {"my_measurement_id": "container_id"}}) | {
    "measurement_dimensions": ["container_id", "start_ts", "stop_ts"]
}
