"""The public MDF and TDMS recordings give the facts that their README states."""

from io import BytesIO

import numpy as np
import pytest

from impulse.errors import ImpulseWarning, IngestError
from tests.support.binary_logs import Ingested, read, readings
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared
MDF, TDMS = SHARED / "data" / "mdf", SHARED / "data" / "tdms"


def ns(text):
    return int(np.datetime64(text, "ns").astype(np.int64))


def count_and_range(silver, name, **where):
    facts = silver.facts(name, **where)
    return facts["sample_count"], facts["min"], facts["max"]


@pytest.mark.parametrize("name", ["etas-inca-demo.mf4", "etas-inca-demo-compressed.mf4"])
def test_inca(tmp_path, name):
    silver = Ingested(MDF / name, tmp_path)
    assert count_and_range(silver, "ASAM.M.SCALAR.SBYTE.LINEAR_MUL_2") == (12402, -256, 254)
    assert count_and_range(silver, "ASAM.M.SCALAR.UBYTE.FORM_X_PLUS_4") == (1240, 4, 259)
    assert silver.table("channel_metrics").height == 45 - 7
    assert silver.table("poi_channels").height == 2
    start = read(MDF / name)[1]["$CalibrationLog"].axis.start
    assert abs(int(start.astype(np.int64)) - ns("2018-11-22T14:26:35.439737")) < 1000


@pytest.mark.parametrize("name", ["etas-inca-demo-compressed.mf4", "j1939-decoded.mf4", "vector-speed.mf4"])
def test_every_channel_equals_what_asammdf_reads(name):
    from asammdf import MDF as Library

    with Library(MDF / name) as mdf, np.errstate(all="ignore"):
        for channel in read(MDF / name)[1].values():
            expected = mdf.get(channel.name, raw=True).physical(ignore_value2text_conversions=True)
            np.testing.assert_array_equal(channel.axis.times, expected.timestamps)
            if channel.values.dtype != object:
                np.testing.assert_allclose(channel.values, expected.samples, rtol=1e-12, err_msg=channel.name)


def test_mdf_3(tmp_path):
    silver = Ingested(MDF / "mdf3-single-channel.dat", tmp_path)
    name = "ASAM.M.SCALAR.SBYTE.IDENTICAL.DISCRETE"
    assert count_and_range(silver, name) == (124, -128, 124)
    samples = silver.samples(name, origin=ns("2018-11-22T14:26:35.439737"))
    assert (samples[0][0], samples[-1][1]) == pytest.approx((0.1128, 12.4128), abs=1e-4)


def test_a_master_in_unix_time_is_not_added_to_the_header(tmp_path):
    silver = Ingested(MDF / "j1939-decoded.mf4", tmp_path)
    assert count_and_range(silver, "EngSpeed") == (6030, 2300, 2300)
    assert count_and_range(silver, "EngTotalFuelUsed") == (6029, 2147483647.5, 2147483647.5)
    facts = silver.facts("EngSpeed")
    assert (facts["start_ts"], facts["stop_ts"]) == (1617891993_277735000, 1617892053_567543000)


def test_vector(tmp_path):
    silver = Ingested(MDF / "vector-speed.mf4", tmp_path)
    assert count_and_range(silver, "VehSpd_Cval_CPC") == (3, 99.69140625, 99.7578125)
    assert silver.samples("VehSpd_Cval_CPC", ns("2023-02-01T12:14:11"))[0][0] == pytest.approx(145996.3384, abs=1e-4)


def test_obd_frames_of_an_unfinalised_file(tmp_path):
    with pytest.raises(IngestError, match="--dbc"):
        Ingested(MDF / "canedge-wwh-obd.MF4", tmp_path)
    with pytest.warns(ImpulseWarning, match="lack a frame"):
        silver = Ingested(MDF / "canedge-wwh-obd.MF4", tmp_path, dbc=MDF / "OBD-v4.4.dbc")
    assert count_and_range(silver, "S22F4PID0D_VehicleSpeed") == (137, 0, 79)
    assert count_and_range(silver, "S22F4PID0C_EngineRPM") == (136, 0, 1869.25)


def test_obd_answers_equal_what_asammdf_and_cantools_make_of_them():
    import cantools
    from asammdf import MDF as Library

    message = cantools.database.load_file(MDF / "OBD-v4.4.dbc", strict=False).get_message_by_name("OBD_RX_EXT")
    with Library(BytesIO((MDF / "canedge-wwh-obd.MF4").read_bytes())) as mdf:
        frames = mdf.get("CAN_DataFrame.DataBytes", group=0)
    expected = {}
    for time, data in zip(frames.timestamps, map(bytes, frames.samples), strict=True):
        if data[0] < 8 and data[1] == 0x62:  # An answer in one frame.
            for name, value in message.decode(data[:8], decode_choices=False).items():
                expected.setdefault(name, []).append((time, value))
    _, channels = read(MDF / "canedge-wwh-obd.MF4", dbc=[MDF / "OBD-v4.4.dbc"])
    measured = [name for name in expected if name.startswith("S22F4PID") and "_" in name]
    assert {"S22F4PID0D_VehicleSpeed", "S22F4PID0C_EngineRPM"} <= set(measured)
    for name in measured:
        np.testing.assert_allclose(readings(channels[name]), expected[name], rtol=1e-12, err_msg=name)


def test_uds_answers_are_joined(tmp_path):
    with pytest.warns(ImpulseWarning, match="30 answers of Battery lack a frame"):
        silver = Ingested(MDF / "canedge-kona-uds.MF4", tmp_path, dbc=MDF / "tp_uds.dbc")
    assert count_and_range(silver, "M_SID_0x220101_StateOfChargeBMS") == (120, 50, 50)
    start = silver.table("container_metrics")["start_ts"].item()
    assert (start - ns("2020-12-14T19:58:34")) / 1e9 == pytest.approx(65785.3265, abs=1e-6)


def test_waveforms(tmp_path):
    silver = Ingested(TDMS / "acceleration-30hz.tdms", tmp_path)
    name, start = "TP_ACC_LAT19_315deg_X", ns("2020-04-09T22:00:00")
    assert count_and_range(silver, name) == (18000, np.float32(-0.007484036), np.float32(0.008403715))
    facts = silver.facts(name)
    assert (facts["unit"], facts["start_ts"], facts["stop_ts"] - start) == ("g", start, round(17999e9 / 30))
    assert silver.table("channel_metrics").height == 8


def test_a_channel_of_timestamps(tmp_path):
    silver = Ingested(TDMS / "wagon-time-channel.tdms", tmp_path)
    assert count_and_range(silver, "Load Cell 4040. 1") == (21560, 364, 395)
    assert silver.table("container_metrics").select("start_ts", "stop_ts", "num_channels").row(0) == (
        ns("2019-12-27T13:09:42.659072"),
        ns("2019-12-27T13:13:18.245077"),
        4,
    )


def test_operating_points_without_time(tmp_path):
    with pytest.raises(IngestError, match=r"--time-column.*--sample-rate"):
        Ingested(TDMS / "engine-map-no-time.tdms", tmp_path)
    silver = Ingested(TDMS / "engine-map-no-time.tdms", tmp_path, sample_rate=1)
    assert count_and_range(silver, "MD", group="M001A") == (15, 150, 255)
    assert count_and_range(silver, "TEMP1") == (15, 150, 183)
    assert silver.table("channel_metrics").height == 7
