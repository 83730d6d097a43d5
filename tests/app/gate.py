"""Holds a search at each recording but the first, for as long as the server's folder has a file named gate."""

import time
from pathlib import Path

from impulse.explore.hits import HitsCell

value = HitsCell.value


def held(self, container, values):
    while container.id > 1 and Path("gate").exists():
        time.sleep(0.02)
    return value(self, container, values)


HitsCell.value = held
