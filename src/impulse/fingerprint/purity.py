"""Which parts of libraries are known to give results that depend on their arguments alone."""

import inspect
import re
from contextlib import suppress
from itertools import accumulate

# Modules and members, each with all that lies below it. Whatever is not listed may read the outside world.
_PURE = set(
    """
    abc array base64 binascii bisect builtins calendar cmath collections collections_abc contextlib copy copyreg
    dataclasses datetime decimal difflib enum fractions functools graphlib hashlib heapq itertools json math numbers
    operator re reprlib statistics string struct textwrap types typing unicodedata zlib zoneinfo
    future io.BytesIO io.StringIO sys.float_info sys.maxsize time.sleep
    logging pprint sys.stderr sys.stdout warnings
    numpy scipy pandas polars
    annotated_types dateutil.relativedelta dateutil.tz narwhals numba pydantic pydantic_core pytz
    pyarrow pyspark.errors pyspark.sql typing_extensions
    impulse impulse_query_engine impulse_reporting
    """.split()  # noqa: SIM905
)
# The input, output and randomness among those.
_EXCEPT = set(
    """
    builtins.breakpoint builtins.eval builtins.exec builtins.globals builtins.help builtins.import builtins.input
    builtins.open contextlib.chdir logging.config
    numpy.ctypeslib numpy.f2py numpy.fromregex numpy.genfromtxt numpy.lib.format numpy.lib.npyio numpy.load
    numpy.loadtxt numpy.ma.mrecords numpy.matlib numpy.memmap numpy.random numpy.save numpy.savetxt numpy.savez
    numpy.savez_compressed
    scipy.datasets scipy.io
    pandas.ExcelFile pandas.ExcelWriter pandas.HDFStore pandas.io
    polars.catalog polars.Config polars.config polars.io polars.plugins polars.sql
    pyarrow.csv pyarrow.dataset pyarrow.feather pyarrow.flight pyarrow.fs pyarrow.ipc pyarrow.json pyarrow.orc
    pyarrow.parquet pyspark.sql.session pyspark.sql.connect.session
    impulse.cli impulse.demo impulse.engines impulse.export impulse.html impulse.ingestion impulse.query.access
    impulse.gold impulse.report.report
    """.split()  # noqa: SIM905
)
# And their functions and classes that do so, by the last part of the name.
_OUTSIDE_FUNCTION = re.compile(
    r"(read|scan|load|save|open|current)_\w+|\w*File\w*|(in|out)put_stream|(create_)?memory_map"
    r"|randn?|random|uuid|curdate|localtimestamp|unix_timestamp"
)
# Compiled code does not tell whose method is called, so these count on any object. Those of other libraries need no
# entry, because only a function that is not pure can make such an object.
_OUTSIDE_METHOD = re.compile(
    r"to_(csv|excel|parquet|pickle|feather|hdf|sql|stata|orc|iceberg|clipboard|json|xml|html|latex)"
    r"|(to|from)file|from_pickle|dump|deserialize|sql"
    r"|(write|sink)_(csv|excel|parquet|ipc\w*|(nd)?json|avro|delta|iceberg|database|clipboard|text|bytes)"
    r"|read_(text|bytes)|open|stat|exists|is_file|is_dir|r?glob|iterdir"
    r"|now|utcnow|today|sample|shuffle|rvs|__globals__|__subclasses__|f_globals"
)
_OUTSIDE_PARAMETERS = {"file", "filename", "fname", "path", "seed", "rng", "random_state"}
_GENERATORS = {
    "numpy.random.default_rng",
    "numpy.random.RandomState",
    "numpy.random.mtrand.RandomState",
    "random.Random",
}
CLOCK_WORDS = ("now", "today")  # As in np.datetime64("now").


def is_pure(name: str) -> bool:
    """Tell whether a module, or a member of one, is known to be pure.

    >>> is_pure("numpy.linalg.solve"), is_pure("numpy.load"), is_pure("sqlite3.connect")
    (True, False, False)
    """
    parts = [part.strip("_") for part in name.split(".")]  # As in `_bisect` and `__future__`.
    above = set(accumulate(parts, "{}.{}".format))
    is_outside = not name.startswith(("builtins.", "impulse")) and _OUTSIDE_FUNCTION.fullmatch(parts[-1])
    return bool(above & _PURE) and not (above & _EXCEPT or is_outside or is_outside_method(parts[-1]))


def is_outside_method(name: str) -> bool:
    return bool(_OUTSIDE_METHOD.fullmatch(name))


def is_outside_call(function: object) -> bool:
    """Tell whether calling a library's function or class is not pure, though its name does not show that."""
    if (name := full_name(function)).partition(".")[0] in ("numpy", "scipy", "pandas", "polars") and callable(function):
        with suppress(TypeError, ValueError):
            parameters = inspect.signature(function).parameters.values()
            return any(one.name in _OUTSIDE_PARAMETERS and one.default in (None, one.empty) for one in parameters)
    return name.startswith("impulse.") and name.endswith(".MeasurementDB")  # As a base class, it is pure.


def makes_generator(function: object) -> bool:
    """Tell whether a function makes a random generator, which is pure if it is given a seed."""
    return full_name(function) in _GENERATORS


def full_name(obj: object) -> str:
    """Return the module and name of a function or a class, or else of the object's class."""
    named = obj if inspect.isroutine(obj) or isinstance(obj, type) else type(obj)
    return f"{getattr(named, '__module__', None)}.{getattr(named, '__qualname__', None)}"
