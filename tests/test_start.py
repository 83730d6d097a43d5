"""What a run does not load, since that would take longer than a small run itself."""

import subprocess
import sys

from impulse.demo import fleet

SCRIPT = """
import sys
from importlib.resources import files
exec(files("impulse.demo").joinpath("report.py.txt").read_text("utf-8"))
print(report.summary.up_to_date, *sorted({"numba", "pandas"} & sys.modules.keys()))
"""


def test_no_run_imports_pandas_and_one_with_nothing_to_do_no_numba(tmp_path):
    fleet.load(tmp_path / "logs", tmp_path / "warehouse")
    runs = [subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=tmp_path, text=True) for _ in range(2)]
    assert [run.split() for run in runs] == [["False", "numba"], ["True"]]
