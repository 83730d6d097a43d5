"""Whether a definition, and the users' code in it, has changed."""

from impulse.fingerprint.declared import Declared, Vouched
from impulse.fingerprint.hashing import fingerprint, why_unknown
from impulse.fingerprint.user_code import Shape

__all__ = ["Declared", "Shape", "Vouched", "fingerprint", "why_unknown"]
