import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from scipy.io import savemat

from impulse import IngestError
from tests.ingestion.support import read, utc, write

TIME = np.array([0, 0.5, 1])
# Saved by MATLAB itself, and shipped with SciPy.
SAMPLES = Path(scipy.io.__file__).parent / "matlab/tests/data"


def held(*values, step=0.5):
    return [(at * step, min(at + 1, len(values) - 1) * step, value) for at, value in enumerate(values)]


def saved(folder, variables, **options):
    savemat(folder / "a.mat", variables, **options)
    return folder / "a.mat"


@pytest.mark.parametrize("version", ["4", "5"])
def test_vectors_and_matrices_beside_a_time(tmp_path, version):
    variables = {"a": [1.0, 2, 3], "t": TIME, "m": [[1.0, 2], [3, 4], [5, 6]], "gain": 2.0, "other": [1.0, 2, 3, 4]}
    recording, found = read(saved(tmp_path, variables, format=version))
    assert found == {"a": held(1, 2, 3), "m[1]": held(1, 3, 5), "m[2]": held(2, 4, 6)}
    assert "Not stored (no time of their length): 'other'." in recording.file.notes


def test_each_struct_has_its_own_time(tmp_path):
    variables = {"fast": {"time": TIME, "a": [1, 2, 3]}, "slow": {"time": TIME * 2, "in": {"a": [4, 5, 6]}}}
    assert read(saved(tmp_path, variables))[1] == {"fast/a": held(1, 2, 3), "slow/in/a": held(4, 5, 6, step=1)}


def structs(*members):
    return np.array([tuple(one.values()) for one in members], [(key, object) for key in members[0]])


def test_as_simulink_and_dspace_save_them(tmp_path):
    signals = structs(*({"values": [at, 7, 8], "dimensions": 1, "label": name} for at, name in enumerate(["a", "b"])))
    found = read(saved(tmp_path, {"scope": {"time": TIME, "signals": signals, "blockName": "Scope"}}))[1]
    assert found == {"scope/a": held(0, 7, 8), "scope/b": held(1, 7, 8)}
    times = structs(*({"Name": "", "Data": TIME * at, "Unit": "s"} for at in (1, 2)))
    signals = structs(*({"Name": f"y{at}", "Data": [1, 2, 3], "Unit": "V", "XIndex": at} for at in (2, 1)))
    found = read(saved(tmp_path, {"rec": {"X": times, "Y": signals}}))[1]
    assert found == {"rec/y2 [V]": held(1, 2, 3, step=1), "rec/y1 [V]": held(1, 2, 3)}


def test_times_that_leave_a_doubt_are_refused(tmp_path):
    path = saved(tmp_path, {"t1": TIME, "a": [1, 2, 3], "t2": TIME * 10, "b": [4, 5, 6]})
    with pytest.raises(IngestError, match="--time-column"):
        read(path)
    assert read(path, time_column="t2")[1]["b"] == held(4, 5, 6, step=5)
    path = saved(tmp_path, {"time": 739_690.375 + TIME / 86_400, "a": [1, 2, 3]})
    with pytest.raises(IngestError, match="--time-unit datenum"):
        read(path)
    assert [row[0] - utc("2025-03-14T09:00") for row in read(path, time_unit="datenum")[1]["a"]] == [0, 0.5, 1]


def test_a_rate_times_vectors(tmp_path):
    with pytest.raises(IngestError, match="--sample-rate"):
        read(path := saved(tmp_path, {"a": [1, 2, 3]}))
    assert read(path, sample_rate=2)[1] == {"a": held(1, 2, 3)}
    assert read(saved(tmp_path, {"a": [1, 2, 3], "Fs": 2}))[1] == {"a": held(1, 2, 3)}


@pytest.mark.parametrize(
    "name", ["testdouble_4.2c_SOL2", "testdouble_6.1_SOL2", "testdouble_7.4_GLNX86", "testhdf5_7.4_GLNX86"]
)
def test_files_of_each_matlab_version(name):
    [rows] = read(SAMPLES / f"{name}.mat", sample_rate=1)[1].values()
    assert [row[2] for row in rows] == pytest.approx(np.arange(9) * np.pi / 4)


@pytest.mark.parametrize("name", ["testfunc_7.4_GLNX86", "testobject_7.4_GLNX86"])
def test_functions_and_objects_are_named_and_not_run(name):
    with pytest.raises(IngestError, match=r"Not stored \(objects"):
        read(SAMPLES / f"{name}.mat", sample_rate=1)


def test_version_7_3_has_structs_cells_and_texts(tmp_path):
    with h5py.File(path := tmp_path / "a.mat", "w", userblock_size=512) as file:

        def put(name, values, kind="double"):
            values = [[ord(letter)] for letter in values] if kind == "char" else values
            file[name] = np.array(values, "u2" if kind == "char" else None)
            file[name].attrs["MATLAB_class"] = np.bytes_(kind)
            return file[name].ref

        put("run/time", [TIME])
        put("run/m", [[1.0, 2, 3], [4, 5, 6]])
        put("run/mode", [[put(f"#refs#/{at}", text, "char") for at, text in enumerate(["on", "öl", "on"])]], "cell")
        put("run/stamp", [[3707764736, 2, 1]], "datetime")
        file["run/Y/Name"] = [[put(f"#refs#/n{at}", f"y{at}", "char")] for at in (1, 2)]
        file["run/Y/Data"] = [[put(f"#refs#/d{at}", [TIME + at])] for at in (1, 2)]
        file["run"].attrs["MATLAB_class"] = file["run/Y"].attrs["MATLAB_class"] = np.bytes_("struct")
    recording, found = read(path)
    assert found == {
        "run/m[1]": held(1, 2, 3),
        "run/m[2]": held(4, 5, 6),
        "run/y1": held(1, 1.5, 2),
        "run/y2": held(2, 2.5, 3),
        "run/mode": [(0, "on"), (0.5, "öl"), (1, "on")],
    }
    assert "run/stamp" in str(recording.file.notes)


def test_hdf5_has_units_and_tables_and_reads_no_other_file(tmp_path):
    secret = write(tmp_path / "secret", np.arange(3.0).tobytes())
    with h5py.File(other := tmp_path / "other.h5", "w") as file:
        file["x"] = TIME
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["time"], file["a"] = TIME * 1000, np.array([1, 2, 3], ">i2")
        file["time"].attrs["units"], file["a"].attrs["Unit"] = "ms", np.bytes_("V")
        file["log"] = np.array([(0, 7), (1, 8)], [("t", "f8"), ("b", "i4")])
        file["linked"], file["circle/back"] = h5py.ExternalLink(str(other), "x"), file["/"]
        file.create_dataset("raw", (3,), "f8", external=[(str(secret), 0, 24)])
        (layout := h5py.VirtualLayout((3,), "f8"))[:] = h5py.VirtualSource(str(other), "x", (3,))
        file.create_virtual_dataset("virtual", layout)
        file.create_dataset("unwritten", (3,), "f8", chunks=(2,))[:2] = 1
    recording, found = read(path)
    assert found == {"a [V]": held(1, 2, 3), "log/b": held(7, 8, step=1)}
    assert recording.file.skipped == {
        "data in other files": ["linked", "raw", "virtual"],
        "not written to their end": ["unwritten"],
    }
    with h5py.File(path, "a") as file:
        file.create_dataset("endless", (2**40,), "f8", chunks=True)
    with pytest.raises(IngestError, match="256 GiB"):
        read(path)


def test_a_file_that_is_cut_short_is_refused(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update(time=TIME, a=TIME)
    for path in (saved(tmp_path, {"time": TIME, "a": TIME, "b": TIME}), tmp_path / "a.h5"):
        whole = path.read_bytes()
        for cut in (60, 130, 200, len(whole) - 76, len(whole) - 1):
            with pytest.raises(IngestError, match="cut short"):
                read(write(tmp_path / "cut", whole[:cut]))


def test_without_the_extra_the_message_has_the_command(tmp_path, monkeypatch):
    h5py.File(tmp_path / "a.h5", "w").close()
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(IngestError, match=r'pip install "\.\[matlab\]"'):
        read(tmp_path / "a.h5")
