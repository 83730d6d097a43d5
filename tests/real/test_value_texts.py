"""The value tables of a public MDF recording give the texts that asammdf reads."""

from collections import Counter

import numpy as np
import pytest

import impulse as im
from impulse.cli.main import main
from tests.support.entities import outcome_of
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared
LOG = SHARED / "data" / "mdf" / "etas-inca-demo.mf4"
NAMES = [
    f"ASAM.M.SCALAR.UBYTE.{kind}_{default}_VALUE"
    for kind in ("TAB_VERB", "VTAB_RANGE")
    for default in ("DEFAULT", "NO_DEFAULT")
]


def test_the_time_per_text(tmp_path, capsys):
    from asammdf import MDF

    im.ingest(LOG, "lab.silver", warehouse=tmp_path)
    report = im.Report("r", source="lab.silver", warehouse=tmp_path)
    found = outcome_of(report, *(im.StateDuration(name, report.query.channel(channel_name=name)) for name in NAMES))
    with MDF(LOG) as mdf:
        for name in NAMES:
            texts, expected = mdf.get(name), Counter()
            for text, code, step in zip(
                texts.samples, mdf.get(name, raw=True).samples, np.diff(texts.timestamps), strict=False
            ):
                expected[text.decode() or str(code)] += step
            assert dict(found.rows("state_duration_fact", name)["state", "duration_s"].rows()) == pytest.approx(
                expected
            )
    for command in (["inspect", str(LOG)], ["channels", "lab.silver", "--warehouse", str(tmp_path)]):
        assert main(command) == 0
        assert "SawTooth, Square, Sinus, unknown signal type" in capsys.readouterr().out
