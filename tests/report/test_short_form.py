import json

import pytest

import impulse
from tests.support import gold

SHORT = {"source": "fleet.silver", "sink": "fleet.gold.r"}
TAGS = {"container_id": [1, 2], "key": "vehicle", "value": ["van", "car"]}
VANS = {"container_filters": {"tag_filters": [[{"tag_name": "vehicle", "comparator": "==", "value": "van"}]]}}


def filled(report):
    report.add_event(impulse.BasicEvent("fast", report.query.channel(channel_name="speed") > 100))
    return report


def short(fleet, **arguments):
    return filled(impulse.Report("r", fleet.spark, warehouse=fleet.warehouse, **SHORT | arguments))


def drive(fleet):
    fleet.record(1, {"timestamp": 0}, speed=[90, 140, 90])
    fleet.record(2, {"timestamp": 0}, speed=[150, 90])


def hits(report):
    return sorted(report.table("event_instance_fact")["container_id", "start_ts", "end_ts"].rows())


@pytest.mark.filterwarnings("ignore:Last-modified")
def test_the_short_and_the_long_form_share_their_gold(fleet):
    drive(fleet)
    fleet.write("container_tags", TAGS)
    (report := short(fleet)).run()
    assert hits(report) == [(1, 1, 2), (2, 0, 1)]
    before = gold.content(fleet, stamps=True)
    (long := filled(fleet.report(sink=True, incremental={"enabled": True}))).run()
    assert long.summary.up_to_date
    assert report.plan().up_to_date
    assert gold.content(fleet, stamps=True) == before


@pytest.mark.filterwarnings("ignore:Last-modified")
def test_a_schema_and_a_table_that_appear_later_are_found(embedded_fleet):
    report, vans = short(embedded_fleet), short(embedded_fleet, sink=None, config=VANS)
    with pytest.raises(impulse.TableNotFoundError, match="ingest first"):
        report.run()
    drive(embedded_fleet)
    report.run()
    assert report.config.source.container_tags_table is None

    embedded_fleet.write("container_tags", TAGS)
    vans.run()
    assert hits(vans) == [(1, 1, 2)]
    assert "fast: source changed" in str(report.plan())
    assert short(embedded_fleet, config={"source": {"container_tags_table": None}}).plan().up_to_date


def test_a_mistyped_schema_gets_the_closest(embedded_fleet):
    drive(embedded_fleet)
    for typo in ("fleet.silvr", "flet.silver"):
        with pytest.raises(impulse.TableNotFoundError, match=r"Did you mean 'fleet\.silver'"):
            short(embedded_fleet, source=typo).run()
    assert not embedded_fleet.path("", "gold").exists()


def test_the_config_holds_further_keys(embedded_fleet, tmp_path):
    drive(embedded_fleet)
    config = {
        "source": {"channel_mapping_table": "shared.meta.aliases"},
        "unity_sink": {"cleanup_temp_tables": True},
        "incremental": {"silver_last_modified_column": "changed"},
    }
    (path := tmp_path / "config.json").write_text(json.dumps(config))
    for made in (short(embedded_fleet, config=config).config, short(embedded_fleet, config_path=path).config):
        assert made.source.channel_mapping_table == "shared.meta.aliases"
        assert (made.unity_sink.table_prefix, made.unity_sink.cleanup_temp_tables) == ("r", True)
        assert (made.incremental.enabled, made.incremental.silver_last_modified_column) == (True, "changed")
    assert not short(embedded_fleet, config={"incremental": {"enabled": False}}).config.incremental.enabled
    whole = impulse.ImpulseConfig.model_validate(embedded_fleet.config())
    assert short(embedded_fleet, source=None, config=whole).get_sink_config().table_prefix == "r"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"config": {"source": {"channels_uri": "a.b.c"}}}, "source.channels_uri is given twice"),
        ({"config": {"unity_sink": {"schema": "gold"}}}, "unity_sink.schema is given twice"),
        ({"source": "silver"}, "not of the form catalog.schema,"),
        ({"source": "fleet.silver.channels"}, "not of the form catalog.schema,"),
        ({"sink": "fleet.gold"}, "not of the form catalog.schema.prefix"),
        ({"source": {"channels_uri": "a.b.c"}}, "source takes a name"),
        ({"source": None}, "or source="),
    ],
)
def test_mistakes(embedded_fleet, arguments, message):
    with pytest.raises(impulse.ImpulseError, match=message):
        short(embedded_fleet, **arguments)
