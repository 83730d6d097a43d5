"""Saving a loaded file changes only the lines that must change."""

import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import impulse as im

SLOW = """# About slow.
[[events]]
kind = "BasicEvent"
name = "slow"
expr = "speed<10"  # Walking.
[events.attributes]
owner = 'me'
"""
STATS = """  # About the statistics.
  [[pages.aggregations]]
  kind = "StatsAggregator"
  name = "stats"
  input_expressions = ["kmh"]
  channel_names = ["speed"]
  statistics = [
    "min",  # For standstill.
    "max",  # For the limit.
  ]
"""
TEXT = f"""# Top.
source = 'fleet.silver'   # Where from.
name   = "r"
config.query_engine.max_channels_per_batch = 500  # The default.

# ---- Events ----

# About fast.
[[events]]
name = "fast"
kind = "basicevent"
expr = '''
kmh>100 &
  rpm>1_000'''
# desc = "Not now"

[signals]
kmh = "speed*3.6"  # From m/s.

[[pages]]  # First.
title = "One"

{STATS}
{SLOW}
# Second.
[[pages]]
title = "Two"
aggregations = [
  {{ kind = "RainflowHistogram", name = "cycles", base_expr = "kmh", bins = [0, 1e2], gate = 0.0 }},  # Inline.
]

# The end.
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "r.toml").write_text(TEXT)
    return tmp_path / "r.toml"


def saved(report, path):
    report.save(path)
    return path.read_text()


def changed(entity, **arguments):
    return type(entity)(**entity.arguments() | arguments)


@pytest.mark.parametrize(
    "stored", [TEXT.encode(), TEXT.replace("\n", "\r\n").encode("utf-8-sig"), TEXT.strip().encode()]
)
def test_nothing_changed(stored, path):
    path.write_bytes(stored)
    im.Report.load(path, warehouse="elsewhere").save(path.with_name("copy.toml"))
    assert path.with_name("copy.toml").read_bytes() == stored


def test_changed_values(path):
    report = im.Report.load(path)
    report.events[0] = changed(report.events[0], desc="Now")
    report.pages[0].aggregations[0] = changed(report.pages[0].aggregations[0], statistics=["mean", "min", "max"])
    report.config.query_engine.max_containers_per_batch = 9
    report.events[1].expression = im.formula("speed < 5")
    expected = (
        TEXT.replace("# desc", 'desc = "Now"\n# desc')
        .replace('"speed<10"', '"speed < 5"')
        .replace('    "min"', '    "mean",\n    "min"')
        .replace("# The default.\n", "# The default.\nconfig.query_engine.max_containers_per_batch = 9\n")
    )
    assert saved(report, path) == expected
    report.events[1] = changed(report.events[1], name="crawl")
    assert saved(report, path) == expected.replace('"slow"', '"crawl"')


def test_a_removed_entity_takes_only_its_own_comments(path):
    report = im.Report.load(path)
    del report.events[0]
    assert saved(report, path) == TEXT[: TEXT.index("# About fast")] + TEXT[TEXT.index("[signals]") :]
    path.write_text(TEXT)
    report = im.Report.load(path)
    del report.events[1], report.pages[0].aggregations[0]
    assert saved(report, path) == TEXT.replace(f"{STATS}\n{SLOW}\n", "")


def test_added_entities_follow_their_neighbours(path):
    report = im.Report.load(path)
    report.add_event(im.ContainerEvent("all"))
    report.pages[0].aggregations.insert(0, im.Limit("legal", im.formula("(speed * 3.6).max() < 130")))
    limit = '[[pages.aggregations]]\nkind = "Limit"\nname = "legal"\ncondition = "kmh.max() < 130"\n'
    event = '[[events]]\nkind = "ContainerEvent"\nname = "all"\n'
    assert saved(report, path) == TEXT.replace(STATS, f"{limit}\n{STATS}").replace(SLOW, f"{SLOW}\n{event}")


def test_a_page_keeps_its_number_and_comments_when_another_goes(path):
    report = im.Report.load(path)
    del report.pages[0]
    expected = TEXT.replace(f'[[pages]]  # First.\ntitle = "One"\n\n{STATS}\n', "")
    assert saved(report, path) == expected.replace("# Inline.\n]\n", "# Inline.\n]\npage_number = 2\n")


def test_a_changed_signal_does_not_change_the_entities_that_were_made_with_it(path):
    report = im.Report.load(path)
    report.signals["kmh"] = im.formula("speed * 4")
    text = saved(report, path)
    assert 'kmh = "speed * 4"  # From m/s.' in text and '["speed * 3.6"]' in text and '"speed<10"' in text


@settings(max_examples=25)
@given(data=st.data())
def test_entities_can_be_shuffled_at_will(data, tmp_path_factory):
    (path := tmp_path_factory.mktemp("law") / "r.toml").write_text(TEXT)
    report = im.Report.load(path)

    def some(items):
        return data.draw(st.permutations(items))[data.draw(st.integers(0, len(items))) :]

    def outline(report):
        pages = [(one.page_number, one.title, [a.name for a in one.aggregations]) for one in report.pages]
        return [event.as_dict() for event in report.events], pages

    aggregations = [*(page.aggregations.pop() for page in report.pages), im.Limit("l", im.formula("a.max() < 1"))]
    report.add_event(im.ContainerEvent("c"))
    report.events, report.pages = some(report.events), some([*report.pages, im.Page(7)])
    for one in some(aggregations) if report.pages else ():
        data.draw(st.sampled_from(report.pages)).add_aggregation(one)
    text = saved(report, path)
    assert outline(im.Report.load(path)) == outline(report)
    assert (SLOW in text) == ("slow" in report.get_events_dict())
    assert all(comment in text for comment in ("# Top.", "# ---- Events ----", "# From m/s.", "# The end."))


def test_links_and_permissions_stay(path):
    path.chmod(0o640)
    (link := path.with_name("link.toml")).symlink_to(path)
    report = im.Report.load(link)
    report.add_event(im.ContainerEvent("all"))
    report.save(link)
    assert link.is_symlink() and '"all"' in path.read_text() and path.stat().st_mode & 0o777 == 0o640


def test_a_full_disk_leaves_the_old_file(path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    report = im.Report.load(path)
    report.add_event(im.ContainerEvent("all"))
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(im.StorageError, match="No space"):
        report.save(path)
    assert [one.read_text() for one in path.parent.iterdir()] == [TEXT]


def test_neither_an_edit_in_the_meantime_nor_a_script_is_overwritten(path):
    report = im.Report.load(path)
    path.write_text(TEXT + "# New")
    with pytest.raises(im.StorageError, match="changed since it was loaded"):
        report.save(path)
    with pytest.raises(im.DefinitionError, match="to_script"):
        report.save(path.with_suffix(".py"))
    assert [one.read_text() for one in path.parent.iterdir()] == [TEXT + "# New"]


def test_a_relative_warehouse_starts_at_the_file(path):
    path.write_text(f'warehouse = "tables"\n{TEXT}')
    report = im.Report.load(path)
    assert saved(report, path).startswith('warehouse = "tables"')
    report.save(moved := path.parent / "deeper" / "r.toml")
    for one in (path, moved):
        assert Path(im.Report.load(one).db.config.warehouse) == path.parent / "tables"
