"""Run an example by the commands in its docstring."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from impulse.cli.main import main
from tests.support.shared import ROOT


def run_example(name, folder, *further):
    """Simulate its data in a folder, and return the status of each of its other commands and of the `further` ones."""
    script = shutil.copytree(ROOT / "examples", folder / "examples") / name
    simulate, *commands = map(
        shlex.split, [*re.findall("(?m)^(?:python|impulse) .*", script.read_text("utf-8")), *further]
    )
    subprocess.run([sys.executable, *simulate[1:]], cwd=folder, check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("IMPULSE_WAREHOUSE", raising=False)
        patch.setattr(sys, "path", list(sys.path))
        return [main(command[1:]) for command in commands]
