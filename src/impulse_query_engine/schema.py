from impulse import schema as _schema

# The StructTypes are built on first use, so the lookup itself is what is passed on.
__getattr__, __all__ = _schema.__getattr__, _schema.__all__
