"""From log files to silver tables. Names are imported on first use, so that `impulse --help` stays quick."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
