"""Trees that share subtrees and may be very deep. Nothing here recurses."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, Self

from impulse.errors import DefinitionError, OperandError
from impulse.fingerprint.declared import Declared
from impulse.fingerprint.user_code import Shape

MAX_DEPTH = 100_000
MAX_TEXT = 1_000_000


class Node(Declared):
    """Immutable. `digest` identifies what it computes."""

    _label: ClassVar[str]  # Its kind in digests, fingerprints and text, all of which are stored.

    digest: str
    _children: tuple[Any, ...]
    _depth: int

    def _link(self, identity: str, children: Sequence["Node"] = (), fixed: bool = True) -> None:
        self._children = tuple(children)
        self._fixed = fixed and all(child._fixed for child in children)
        self._depth = 1 + max((child._depth for child in children), default=0)
        if self._depth > MAX_DEPTH:
            raise DefinitionError(
                f"An expression can be {MAX_DEPTH:,} operations deep. Do the rest in a function, with apply."
            )
        text = "\n".join([self._label, *(child.digest for child in children), identity])
        self.digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()

    def _text(self) -> Iterable["str | Node"]:
        """Return the parts of its text, with children standing for theirs."""
        raise NotImplementedError

    def _definition(self) -> tuple[object, ...]:
        """Return all that decides its result, apart from its children."""
        raise NotImplementedError

    def _shape(self) -> Shape:
        return Shape(self._label, [*self._definition(), *self._children])

    def _state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_children"}

    def __repr__(self) -> str:
        return str(self)

    def __str__(self) -> str:
        parts, size = [], 0
        pending: list[str | Node] = [self]
        while pending and size <= MAX_TEXT:  # Shared subtrees can make the full text exponentially long.
            part = pending.pop()
            if isinstance(part, str):
                parts.append(part)
                size += len(part)
            else:
                pending.extend(reversed(list(part._text())))
        return "".join(parts) + ("..." if pending else "")

    def __bool__(self) -> bool:
        raise OperandError(
            "An expression has no truth value. Use & and | in place of 'and' and 'or', with each comparison "
            "in brackets: (a < x) & (x < b), not a < x < b."
        )

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        nodes = list(walk([self]))
        position = {node.digest: index for index, node in enumerate(nodes)}
        rows = [(type(node), node._state(), [position[child.digest] for child in node._children]) for node in nodes]
        return _rebuild, (rows,)


def walk(
    roots: Iterable[Any],
    children: Callable[[Any], Sequence[Any]] = lambda node: node._children,
    seen: set[str] | None = None,
) -> Iterator[Any]:
    """Yield each distinct node after its children, from left to right. Digests in `seen` are skipped."""
    seen = set() if seen is None else seen
    pending = [(root, False) for root in roots][::-1]
    while pending:
        node, expanded = pending.pop()
        if expanded:
            yield node
        elif node.digest not in seen:
            seen.add(node.digest)
            pending.append((node, True))
            pending.extend((child, False) for child in reversed(children(node)))


def _rebuild(rows: list[tuple[type[Node], dict[str, Any], list[int]]]) -> Node:
    nodes: list[Node] = []
    for kind, state, children in rows:
        node = object.__new__(kind)
        vars(node).update(state, _children=tuple(nodes[child] for child in children))
        nodes.append(node)
    return nodes[-1]
