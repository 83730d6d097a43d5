"""How objects of our own take part in a fingerprint, whatever their classes are called and wherever they lie."""

from dataclasses import dataclass

from impulse.fingerprint.user_code import Shape


class Declared:
    """Says itself what decides its results. Its labels are stored in hashes: changing one recomputes all gold."""

    _fixed = False  # It refers to nothing that can change, such as a function's globals.
    _fingerprint: str | None = None  # Kept only if it is fixed.

    def _shape(self) -> Shape:
        raise NotImplementedError

    def _function_name(self) -> str | None:
        """Return the name of the user's function that gets its parts. To that, 1 and 1.0 can be different things."""
        return None


@dataclass(frozen=True, eq=False)
class Vouched:
    """Part of a definition whose user promises to change `version` with whatever it reads from outside."""

    content: object
    version: object
