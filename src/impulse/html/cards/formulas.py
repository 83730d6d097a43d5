"""The lines on calculated channels, among the sources."""

from collections.abc import Iterator
from typing import Any

from impulse.html.cards.base import Cards
from impulse.html.cards.events import Events
from impulse.html.containers import Containers


class FormulaCards(Cards):
    kind, section = "formula", "calculated"

    def contents(self, containers: Containers, events: Events) -> Iterator[dict[str, Any]]:
        for one in self.entities:
            yield {"formula": self.views[one.id].formula or one.signal(0)["text"]}
