"""Real accelerometers at 30 Hz, from their file to gold, against SciPy on what npTDMS reads."""

import numpy as np
from nptdms import TdmsFile
from numpy.testing import assert_allclose
from scipy.signal import welch

import impulse as im
from tests.support.entities import channels, outcome_of
from tests.support.fleet import Fleet
from tests.support.shared import SHARED, needs_shared
from tests.support.vibration import lines_of


@needs_shared
def test_each_channel_has_the_density_of_scipy(tmp_path):
    path = SHARED / "data" / "tdms" / "acceleration-30hz.tdms"
    read = {one.name: one[:].astype(np.float64) for group in TdmsFile.read(path).groups() for one in group.channels()}
    im.ingest(path, "fleet.silver", warehouse=tmp_path)
    report = Fleet(tmp_path).report(sink=True)
    found = outcome_of(report, *(im.Spectrum(name, *channels(report, name), "0.05Hz") for name in read))
    assert len(read) == 8
    for name, values in read.items():
        assert_allclose(lines_of(found, name), [*welch(values, 30, nperseg=600), [59] * 301], rtol=1e-9)
