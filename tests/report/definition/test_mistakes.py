"""A mistake in a report file gets its position, which ‸ marks here, and a way out."""

import pytest

import impulse

HEAD = 'name = "r"\nsource = "fleet.silver"\n'
EVENT = HEAD + '[[events]]\nkind = "BasicEvent"\nname = "fast"\n'
PAGE = EVENT + 'expr = "speed > 1"\n[[pages]]\n[[pages.aggregations]]\nname = "h"\n'
HISTOGRAM = PAGE + 'kind = "HistogramDuration"\nbase_expr = "speed"\n'
STATS = PAGE + 'kind = "StatsAggregator"\ninput_expressions = ["a"]\n'
MISTAKES = [
    ("‸", "needs a name"),
    ('‸name = "r"', "needs a source"),
    ('name = ‸5\nsource = "a.b"', "name must be text, not a number"),
    ('name = "r"\nsource = ‸"silver"', "catalog.schema"),
    (HEAD + 'sink = ‸"fleet.gold"', "catalog.schema.prefix"),
    (HEAD + '‸sinc = "a.b.c"', "Did you mean 'sink'"),
    (HEAD + "format = ‸2\nnew_key = 1", "format 2.*Upgrade"),
    (HEAD + 'format = ‸"1"', "whole number"),
    (HEAD + "sink = ‸“a.b.c”", "straight quotes"),
    (HEAD + '  ‸name = [\n"again"]', "name is given twice"),
    (HEAD + "‸[events]", r"\[\[events\]\]"),
    (HEAD + "[[‸pages.aggregations]]", r"\[\[pages\]\]"),
    (HEAD + "[[‸aggregations]]", r"\[\[pages.aggregations\]\]"),
    (HEAD + "[[pages]]\n‸titel = 'a'", "Did you mean 'title'"),
    (HEAD + "where = ['tag(\"a\") == 1', '‸vehicle == 1']", "tag"),
    (HEAD + "[config]\n‸measurement_dimension = []", "Did you mean 'measurement_dimensions'"),
    (HEAD + "[config.query_engine]\nmax_channels_per_batch = ‸0", "greater than"),
    (HEAD + "[config.source]\n‸channels_uri = 'a.b.c'", "given twice"),
    (HEAD + "[signals]\na = 'x + ‸b'\nb = 'c'\nc = 'a'", "circle: a → b → c → a"),
    (HEAD + "[signals]\nspeed = '‸speed * 3.6'", r'channel\("speed"\)'),
    (HEAD + "[signals]\n‸'a b' = 'x'", "could not name"),
    (HEAD + "[signals]\na = ‸5", "must be text"),
    (HEAD + "‸[[events]]\nname = 'e'", "needs a kind.*BasicEvent"),
    (HEAD + "[[events]]\nkind = ‸'BasicEvnt'", "Did you mean 'BasicEvent'"),
    (HEAD + "[[events]]\nkind = ‸'Limit'", r"under \[\[pages.aggregations\]\]"),
    (HEAD + "[[events]]\nkind = ‸'os.system'", "no kind"),
    (HEAD + "events = [{ kind = 'ContainerEvent', name = 'a' }, ‸{ kind = 'ContainerEvent', name = 'b' }]", "only one"),
    (EVENT.replace("[[e", "‸[[e"), "BasicEvent needs expr"),
    (EVENT + '‸exp = "a > 1"', "Did you mean 'expr'"),
    (EVENT + 'expr = "(a > 1).‸debounc(2)"', "Did you mean 'debounce'"),
    (EVENT + r'expr = "channel(\"\u00b5 \\\\\").‸maxx() > 1"', "Did you mean 'max'"),
    (EVENT + "expr = '''\n  a > 1 and\n  b.‸maxx() > 1'''", "Did you mean 'max'"),
    (EVENT + 'expr = """a > 1 and \\\n    ‸sqr(b) > 1"""', "Did you mean 'sqrt'"),
    (EVENT + 'expr = "(a > 1).debounce("‸2s")"', "between '...'"),
    (EVENT + 'expr = ‸"a + 1"', "Intervals"),
    (EVENT + 'expr = "a > 1"\ndesc = ‸5', "desc must be text"),
    (EVENT + 'expr = "a > 1"\n‸kind = "BasicEvent"', "kind is given twice"),
    (EVENT + 'expr = "a > 1"\n[[events]]\nkind = "ContainerEvent"\nname = ‸"FAST"', "case ignored"),
    (HISTOGRAM + 'bins = [0, 1]\nevent = ‸"fats"', "Did you mean 'fast'"),
    (HISTOGRAM + 'bins = [0, ‸"1"]', "Each item of bins must be a number, not text"),
    (HISTOGRAM + "bins = ‸10", "from = 0"),
    (HISTOGRAM + "bins = ‸[1, 0]", "HistogramDuration 'h'"),
    (HISTOGRAM + "bins = { from = 0, ‸too = 5, step = 1 }", "Did you mean 'to'"),
    (HISTOGRAM + "bins = ‸{ from = 0, to = 5 }", "needs step"),
    (HISTOGRAM + "bins = ‸{ from = 0, to = 1, step = 0.3 }", "End at 0.9 or 1.2"),
    (HISTOGRAM + "bins = ‸{ from = 0, to = 1, step = 0 }", "above 0"),
    (HISTOGRAM + "bins = ‸{ from = 0, to = 1, step = 1e-300 }", "limit"),
    (HISTOGRAM + "bins = ‸{ from = 0, to = inf, step = 1 }", "finite"),
    (STATS + 'channel_names = ‸"a"\nstatistics = ["max"]', "must be a list"),
    (STATS + 'channel_names = ["a"]\nstatistics = ["max", ‸"meen"]', "mean"),
    (PAGE + 'kind = "LevelCrossings"\nbase_expr = "a"\nlevels = [1]\ndirection = ‸"raising"', "Did you mean 'rising'"),
    (PAGE + 'kind = "Limit"\ncondition = "a.max() < 1"\nmin_coverage = ‸true', "must be a number"),
]


def position(marked):
    lines = marked.partition("‸")[0].split("\n")
    return len(lines), len(lines[-1]) + 1


@pytest.mark.parametrize(("marked", "message"), MISTAKES, ids=range(len(MISTAKES)))
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_position_and_advice(marked, message, encoding, newline, tmp_path):
    (path := tmp_path / "r.toml").write_text(marked.replace("‸", ""), encoding, newline=newline)
    with pytest.raises(impulse.ReportFileError, match=message) as caught:
        impulse.Report.load(path)
    assert str(caught.value).startswith("{}, line {}, column {}: ".format(path, *position(marked)))


def test_all_mistakes_are_told_but_not_what_follows_from_them(tmp_path):
    (path := tmp_path / "r.toml").write_text(
        HEAD + 'sink = "gold"\n[signals]\npower = "a *"\n'
        '[[events]]\nkind = "BasicEvent"\nname = "fast"\nexpr = "power > 1"\n'
        '[[pages]]\n[[pages.aggregations]]\nkind = "HistogramDuration"\nname = "h"\nevent = "fast"\n'
        'base_expr = "a.maxx()"\nbins = 10\n'
    )
    with pytest.raises(impulse.ReportFileError) as caught:
        impulse.Report.load(path)
    lines = [line.removeprefix(f"{path}, ").partition(",")[0] for line in str(caught.value).splitlines()]
    assert lines == ["line 3", "line 5", "line 15", "line 16"]


@pytest.mark.parametrize(("encoding", "where"), [("cp1252", "line 3, column 3"), ("utf-16", "line 1, column 1")])
def test_another_encoding(encoding, where, tmp_path):
    (path := tmp_path / "r.toml").write_text(HEAD + "# °C", encoding)
    with pytest.raises(impulse.ReportFileError, match=f"{where}: This is not UTF-8"):
        impulse.Report.load(path)


@pytest.mark.parametrize(
    ("formula", "message"),
    [("speed > 1 and ‸powr > 1", "Did you mean 'power'"), ("channel(‸'sped') > power", "Did you mean 'speed'")],
)
def test_a_name_that_is_no_signal_and_no_channel(formula, message, embedded_fleet, tmp_path):
    embedded_fleet.record(1, speed=[1])
    marked = f'{EVENT}expr = "{formula}"\n[signals]\npower = "speed * 2"'
    (path := tmp_path / "r.toml").write_text(marked.replace("‸", ""), "utf-8")
    with pytest.raises(impulse.DataError, match=r"r.toml, line {}, column {}: .*{}".format(*position(marked), message)):
        impulse.Report.load(path, warehouse=embedded_fleet.warehouse).run()


def test_a_missing_file_gets_the_closest(tmp_path):
    (tmp_path / "report.toml").touch()
    with pytest.raises(impulse.DefinitionError, match=r"Did you mean 'report\.toml'"):
        impulse.Report.load(tmp_path / "reprot.toml")
