"""Events, histograms and statistics over fleets of sensor recordings."""

import lazy_loader

# The public names are listed in __init__.pyi. They load on first use, which keeps `impulse --help` quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in __all__ if name != "open"]  # `from impulse import *` must leave the builtin alone.
