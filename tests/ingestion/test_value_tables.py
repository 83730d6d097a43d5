"""Codes that a table calls an error or not available, in a DBC and in each way that MDF has to say it."""

import json

import pytest

from tests.support.binary_logs import Ingested, one_channel, read, signal, values, write_can, write_mdf

IDENTITIES = {
    "none": lambda m: 0,
    "1:1": lambda m: m.rule(0),
    "linear": lambda m: m.rule(1, [0, 1]),
    "rational": lambda m: m.rule(2, [0, 1, 0, 0, 0, 1]),
    "formula": lambda m: m.rule(3, refs=[m.text("X*1+0")]),
}


def dbc_log(folder, table, codes, unit="", layout="8@1+ (1,0)"):
    labels = " ".join(f'{code} "{text}"' for code, text in table.items())
    (folder / "a.dbc").write_text(f'BO_ 1 M: 8 X\n SG_ x : 0|{layout} [0|0] "{unit}" X\nVAL_ 1 x {labels};', "utf-8")
    frames = [(time, 1, code.to_bytes(8, "little").hex()) for time, code in enumerate(codes)]
    return write_can(folder / "a.mf4", frames), {"dbc": [folder / "a.dbc"]}


def mdf_4(scale, ranges=False):
    def write(folder, table, codes, unit="", **channel):
        def rule(m):
            bounds = [code for code in table for _ in range(1 + ranges)]
            return m.rule(7 + ranges, bounds, [*map(m.text, table.values()), scale(m)])

        return one_channel(folder, "<B", codes, rule, unit=unit, **channel), {}

    return write


def mdf_3(*keys, **more):
    def write(folder, table, codes, unit=""):
        rule = {f"{key}_{i}": code for i, code in enumerate(table) for key in keys}
        rule |= {f"text_{i}": text.encode() for i, text in enumerate(table.values())}
        x = signal("x", codes, dtype="u1", unit=unit, conversion=rule | more)
        return write_mdf(folder / "a", [x], version="3.30"), {}

    return write


FORMATS = {f"MDF 4 {name}": mdf_4(scale) for name, scale in IDENTITIES.items()} | {
    "MDF 4 ranges": mdf_4(IDENTITIES["linear"], ranges=True),
    "MDF 3": mdf_3("val"),
    "MDF 3 ranges": mdf_3("lower", "upper"),
    "DBC": dbc_log,
}


def stored(written):
    return values(read(written[0], **written[1])[1]["x"])


@pytest.mark.parametrize("write", FORMATS.values(), ids=FORMATS)
def test_a_measurement_loses_its_codes_and_a_state_machine_keeps_its_error(tmp_path, write):
    assert stored(write(tmp_path, {254: "Error", 255: "SNA"}, [7, 254, 255])) == [7, None, None]
    states = {0: "Idle", 1: "Run", 2: "Error", 3: "Not available"}
    assert stored(write(tmp_path, states, [0, 1, 2, 3, 4])) == [0, 1, 2, None, 4]


@pytest.mark.parametrize("write", [dbc_log, FORMATS["MDF 4 linear"]], ids=["DBC", "MDF"])
@pytest.mark.parametrize(
    ("table", "unit", "gone"),
    [
        (
            {250: "n/a", 251: "N.A.", 252: "NotAvailable", 253: "SIGNAL_NOT_AVAILABLE", 254: "S.N.A."},
            "",
            range(250, 255),
        ),
        (
            {251: "nicht verfügbar", 252: "Init", 253: "Sensorfehler", 254: "Invalid", 255: "Faulty"},
            "",
            range(251, 256),
        ),
        ({0: "Stopped", 1: "Creeping", 255: "Error"}, "km/h", [255]),
        ({0: "Empty", 253: "Overrange", 254: "Error", 255: "Not available / error"}, "", [254, 255]),
        ({0: "Idle", 1: "Run", 2: "Error"}, "N/A", []),
        ({0: "Default", 255: "SPEED_SNA"}, "", [255]),
        ({0: "Init", 255: "Error indicator"}, "", [255]),
        ({16: "Idle", 32: "Run", 255: "Error"}, "", []),
        ({0: "No error", 255: "Error"}, "", []),
        ({1: "Error"}, "", []),
        ({0: "GEAR_INVALID", 1: "GEAR_P", 2: "GEAR_D", 7: "GEAR_SNA"}, "", [0, 7]),
        ({0: "Off", 1: "On, torque not available", 3: "Not available / not installed"}, "-", [3]),
        ({0: "Not available", 1: "Available", 2: "Active", 3: "SNA"}, "", [3]),
        ({0: "Invalid", 1: "Valid"}, "", []),
    ],
)
def test_which_texts_mean_no_value(tmp_path, write, table, unit, gone):
    assert stored(write(tmp_path, table, list(table), unit)) == [None if code in gone else code for code in table]


def test_a_code_is_a_pattern_of_bits_before_any_scale(tmp_path):
    assert stored(dbc_log(tmp_path, {"0x80": "SNA"}, [128, 255], layout="8@1- (0.5,1)")) == [None, 0.5]
    assert stored(dbc_log(tmp_path, {-1: "SNA"}, [2**64 - 1, 2**64 - 2], layout="64@1+ (1,0)")) == [None, 2**64 - 2]
    assert stored(FORMATS["MDF 4 none"](tmp_path, {128: "SNA"}, [128, 255], data_type=2)) == [None, -1]


def table_of(written):
    return json.loads(read(written[0], **written[1])[1]["x"].texts.to_json())


@pytest.mark.parametrize("write", FORMATS.values(), ids=FORMATS)
def test_the_texts_of_the_codes_that_stay_are_kept(tmp_path, write):
    states = {0: "Idle", 1: "Run", 2: "Error", 3: "Not available", 5: "Run"}
    assert table_of(write(tmp_path, states, [0, 1])) == {"0": "Idle", "1": "Run", "2": "Error", "5": "Run"}


def test_a_text_belongs_to_the_number_that_is_stored(tmp_path):
    written = dbc_log(tmp_path, {3: "Low", 255: "Back", 300: "Too large"}, [3, 255], layout="8@1- (0.1,-40)")
    assert table_of(written) == dict(zip(map(str, stored(written)), ["Low", "Back"], strict=True))
    assert table_of(mdf_4(lambda mdf: mdf.rule(1, [0, 2]))(tmp_path, {1: "Beside a scale"}, [1])) == {}


def test_ranges_defaults_and_tables_within_tables(tmp_path):
    def rule(mdf):
        inner = mdf.rule(7, [2, 6, 7], [*map(mdf.text, ["Hidden", "Six", ""]), mdf.text("Other")])
        return mdf.rule(8, [0, 2, 2, 4], [mdf.text("Low"), mdf.text("High"), inner])

    def labels(layout, codes, **channel):
        x = read(one_channel(tmp_path, layout, codes, rule, **channel))[1]["x"]
        return x.texts.labels(x.values.astype(float)).tolist()

    assert labels("<B", [0, 2, 3, 4, 5, 6, 7]) == ["Low", "Low", "High", "High", "Other", "Six", "7"]
    assert labels("<d", [0, 1.999, 2, 4], data_type=4) == ["Low", "Low", "High", "Other"]  # Floats leave out the end.


def test_a_single_bit_always_has_a_value(tmp_path):
    assert stored(dbc_log(tmp_path, {0: "SNA", 1: "On"}, [0, 1], layout="1@1+ (1,0)")) == [0, 1]


def test_silver_counts_no_code_as_a_value(tmp_path):
    path, options = dbc_log(tmp_path, {255: "SNA"}, [10, 255, 30, 30], "km/h")
    facts = Ingested(path, tmp_path / "warehouse", **options).facts("x")
    assert (facts["min"], facts["max"], facts["mean"]) == (10, 30, 20)


def test_only_a_value_that_a_double_cannot_hold_is_noted_and_no_code(tmp_path):
    for top, is_noted in ((2**64 - 1, False), (2**53 + 1, True)):
        path, options = dbc_log(tmp_path, {-1: "SNA"}, [1, top], layout="64@1+ (1,0)")
        assert ("above 2^53" in str(Ingested(path, tmp_path / str(top), **options).summary)) == is_noted
