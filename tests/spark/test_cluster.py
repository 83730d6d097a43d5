import subprocess
import sys

from tests.support.shared import ROOT


def test_on_a_cluster_and_through_spark_connect(spark_installed, tmp_path, pytestconfig):
    command = [sys.executable, "-m", "pytest", "tests/spark/cluster.py", "--tb=short", f"--basetemp={tmp_path}/inner"]
    command += ["--all-on-spark"] * pytestconfig.getoption("--all-on-spark")
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr[-5_000:]
