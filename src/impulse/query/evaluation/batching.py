"""Packing consumers into passes that each read a bounded number of channels."""

from collections.abc import Sequence
from typing import TypeVar

from impulse.query.evaluation.execution import Consumer, program_for

C = TypeVar("C", bound=Consumer)


def by_channels(consumers: Sequence[C], cap: int) -> list[list[C]]:
    """Put each consumer in the batch to which it adds the fewest channels. One over the cap gets a batch of its own."""
    if len(program_for(consumers).inputs) <= cap:
        return [list(consumers)] if consumers else []
    batches: list[tuple[set[int], list[C]]] = []
    for consumer in consumers:
        needs = {one.selector_id for one in program_for([consumer]).inputs}
        fitting = [batch for batch in batches if len(batch[0]) + len(needs - batch[0]) <= max(cap, len(batch[0]))]
        if not fitting:
            batches.append((set(), []))
        channels, members = min(fitting or batches[-1:], key=lambda batch: len(needs - batch[0]))
        channels |= needs
        members.append(consumer)
    return [members for _, members in batches]
