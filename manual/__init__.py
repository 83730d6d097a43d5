"""The tools behind `make docs` and `make pictures`. The pages themselves are in docs/."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
