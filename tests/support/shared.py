"""Where the real recordings and the expression cases are."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir() and not os.environ.get("CI"), reason="../shared is missing")
