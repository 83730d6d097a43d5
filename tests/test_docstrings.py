"""Whatever a user can import says what it is."""

import inspect
import re
from functools import cached_property

import impulse


def members(cls):
    """Yield the public methods and properties that a class has from classes of ours."""
    for name in dir(cls):
        home = next((base for base in cls.__mro__ if name in vars(base)), object)
        if name[0] != "_" and home.__module__.startswith("impulse."):
            member = vars(home)[name]
            if inspect.isroutine(member) or isinstance(member, property | cached_property):
                yield f"{home.__name__}.{name}", getattr(cls, name)


def test_every_public_name_has_a_docstring():
    docs = {}
    for name in dir(impulse):
        thing = getattr(impulse, name)
        docs[name] = vars(thing).get("__doc__") if inspect.isclass(thing) else thing.__doc__
        if inspect.isclass(thing):  # A method may have its text from the one that it overrides.
            docs |= {label: inspect.getdoc(member) for label, member in members(thing)}
    assert {"Report.run", "Signal.resample", "PointsInTimeSeries.value_type"} < docs.keys()
    # A dataclass or a named tuple with no docstring is given its signature as one.
    assert [name for name, text in docs.items() if not text or re.match(r"\w+\(.*\)$|>>>", text)] == []
