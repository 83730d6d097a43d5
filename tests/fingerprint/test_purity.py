"""A function counts as unchanged only if all that it reaches is known to be pure, or if its user vouches for it."""

import sys

import pytest

from impulse import TimeSeriesExpression, udf
from impulse.fingerprint.hashing import fingerprint, why_unknown
from tests.support.signals import channel

IMPORTS = """
import bisect, collections, datetime, functools, io, itertools, json, logging, math, operator, os, pathlib, random, re
import sqlite3, statistics, subprocess, sys, threading, time, uuid, warnings, zipfile
import numba, numpy as np, pandas as pd, polars as pl, pyarrow as pa, scipy, scipy.interpolate, scipy.signal
import impulse
"""

# Each defines `f`, and the plan names what stands on the right.
IMPURE = {
    "def f(s): return sqlite3.connect('a.db')": "sqlite3.connect",
    "def f(s): return zipfile.ZipFile('a.zip')": "zipfile.ZipFile",
    "from zipfile import ZipFile\ndef f(s): return ZipFile('a.zip')": "zipfile.ZipFile",
    "class f(zipfile.ZipFile): pass": "zipfile.ZipFile",
    "def f(s): return subprocess.check_output('date')": "subprocess.check_output",
    "def f(s): return float(open('gain.txt').read())": "io.open",
    "def f(s): return os.environ['GAIN']": "os.environ",
    "from os import environ as e\ndef f(s): return e['GAIN']": "a os._Environ",
    "def f(s): return eval('K')": "eval",
    "def f(s): return globals()['K']": "globals",
    "def f(s): return __import__('os')": "import",
    "def f(s): return sys.modules['x'].K": "sys.modules",
    "def f(s): return impulse.Report('other')": "Report",
    "def f(s, config): return impulse.MeasurementDB(config).query": "MeasurementDB",
    # The input and output of libraries that are otherwise pure.
    "def f(s): return pd.read_csv('gain.csv')": "pandas.read_csv",
    "def f(s): return pd.ExcelFile('gain.xlsx')": "pandas.ExcelFile",
    "def f(s): return pl.scan_parquet('gain.parquet')": "polars.scan_parquet",
    "def f(s): return pl.sql('from read_csv(1)')": "polars.sql",
    "def f(s): return np.fromfile('gain.bin')": "numpy.fromfile",
    "def f(s): return np.memmap('gain.bin')": "numpy.memmap",
    "def f(s): return np.lib.format.open_memmap('gain.npy')": "open_memmap",
    "def f(s): return scipy.io.loadmat('gain.mat')": "scipy.io.loadmat",
    "def f(s): return pa.memory_map('gain.bin')": "pyarrow.memory_map",
    "from numpy import load\ndef f(s): return load('gain.npy')": "numpy.load",
    "f = functools.partial(np.loadtxt, 'gain.txt')": "numpy.loadtxt",
    "def f(s): pd.DataFrame(s).to_csv('a.csv')": ".to_csv",
    "import impulse\ndef f(s): return s * impulse.SampleSeries.from_pickle('gain')": ".from_pickle",
    "def f(s): s.values.tofile('a.bin')": ".tofile",
    # What is held.
    "C = sqlite3.connect(':memory:')\ndef f(s): return C.execute('select 1')": "a sqlite3.Connection",
    "def f(s, c=sqlite3.connect(':memory:')): return c": "a sqlite3.Connection",
    "f = (lambda p: lambda s: p.lstat())(pathlib.Path('a'))": "Path",
    "def f(s, *, p={'a': [pathlib.Path('a')]}): return p": "Path",
    "L = threading.Lock()\ndef f(s): return L": "a thread.lock",
    "G = (x for x in range(3))\ndef f(s): return next(G)": "a generator",
    "T = pl.LazyFrame()\ndef f(s): return T": "LazyFrame",
    "E = pl.col('a').map_batches(lambda a: a)\ndef f(s): return E": "Expr",
    "f = np.frompyfunc(lambda x: x, 1, 1)": "ufunc",
    # Clocks and chance.
    "def f(s): return time.monotonic()": "time.monotonic",
    "def f(s): return datetime.datetime.now()": ".now",
    "NOW = datetime.datetime.now\ndef f(s): return NOW()": ".now",
    "NOW = pd.Timestamp.now\ndef f(s): return NOW()": "now",
    "def f(s): return np.datetime64('today')": "the time 'today'",
    "def f(s): return uuid.uuid4()": "uuid.uuid4",
    "def f(s): return random.random()": "random.random",
    "from random import random as r\ndef f(s): return r()": "random.Random",
    "def f(s): return np.random.normal(0)": "numpy.random.normal",
    "def f(s): return np.random.default_rng().normal(0)": "default_rng",
    "def f(s): return np.random.default_rng(1), np.random.default_rng(None)": "default_rng",
    "R = np.random.default_rng(1)\ndef f(s): return R.normal()": "Generator",
    "def f(s): return pd.Series(s).sample(3)": ".sample",
    "def f(s): return scipy.stats.norm.rvs()": ".rvs",
    "def f(s): return scipy.stats.bootstrap(s, np.mean)": "bootstrap",
    "def f(s): return scipy.stats.qmc.Sobol(1)": "Sobol",
    # Modules in variables.
    "def f(s):\n import sqlite3\n return sqlite3.connect('a.db')": "sqlite3",
    "def f(s):\n import numpy as n\n return n.load('gain.npy')": "numpy.load",
    "def f(s):\n import numpy\n return numpy.random.rand()": "numpy.random.rand",
    "def f(s):\n import scipy.io\n return scipy.io.loadmat('a')": "scipy.io",
    "def f(s):\n from scipy import io\n return io": "scipy.io",
    "def f(s):\n from scipy import stats\n return stats.bootstrap(s)": "bootstrap",
    "def f(s):\n from pandas import read_csv\n return read_csv('a')": "pandas.read_csv",
    "def f(s):\n import impulse\n return impulse.ingest('a')": "ingest",
    "f = (lambda m: lambda s: m.read_csv('a'))(pd)": "pandas.read_csv",
    "def g(m): return m.load('a')\ndef f(s): return g(np)": "numpy.load",
    "HOW = 'load'\ndef f(s): return getattr(np, HOW)('a')": "numpy.load",
    # Helpers.
    "@functools.cache\ndef g(): return np.load('a')\ndef f(s): return [g() for _ in s]": "g uses numpy.load",
    "class A:\n def g(self): return self.path.read_text()\nf = A().g": "A.g uses .read_text",
}

PURE = [
    "def f(s): return sorted(map(abs, s), key=lambda x: -x)[: len(s) // 2], isinstance(s, dict), f'{s!r}'",
    "def f(s):\n try: return math.sqrt(s) * math.pi\n except ValueError as e: raise RuntimeError from e",
    "def f(s): return statistics.median(s), bisect.bisect(s, 1), collections.Counter(s), itertools.pairwise(s)",
    "def f(s): return functools.reduce(operator.add, s), re.sub('a', '', s), json.loads(s), sys.float_info.max",
    "T = datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC)\ndef f(s): return T + datetime.timedelta(s)",
    "def f(s): print(s, file=sys.stderr); warnings.warn('a'); logging.getLogger('a').info(s)",
    "def f(s): return np.linalg.solve(s, np.fft.rfft(s)), np.r_[s, np.nan], np.ma.masked, np.interp, np.float64",
    "def f(s): return np.lib.stride_tricks.sliding_window_view(s, 3), np.polynomial.Polynomial.fit, np.errstate",
    "P = np.poly1d([1, 2])\ndef f(s): return P(s)",
    "def f(s): return scipy.signal.filtfilt(*scipy.signal.butter(2, 0.1), s), scipy.stats.norm.cdf(s)",
    "def f(s): return scipy.optimize.curve_fit, scipy.special.erf, scipy.integrate.trapezoid, scipy.stats.skew",
    "from scipy.fft import rfft\ndef f(s): return rfft(s), scipy.fft.irfft(s), scipy.stats.iqr(s)",
    "class f(impulse.SolverConfig):\n latest: int",
    "class f(impulse.MeasurementDB):\n def channels(self, spark): return impulse.MeasurementDB.channels(self, spark)",
    "M = scipy.interpolate.interp1d([0, 1], [0, 2])\ndef f(s): return M(s)",
    "M = scipy.interpolate.RegularGridInterpolator([[0, 1]], [0, 2])\ndef f(s): return M(s)",
    "def f(s): return pd.Series(s).rolling(3).mean().to_numpy(), pd.to_datetime(s), pd.isna(s), pd.NA, pd.cut",
    "T = pd.DataFrame({'a': pd.Categorical(['x'])}, pd.date_range('2024', periods=1, tz='CET'))\ndef f(s): return T",
    "def f(s): return pl.DataFrame({'a': s}).lazy().select(pl.col('a').cum_sum().cast(pl.Int64)).collect()",
    "E = pl.col('a') * 2\ndef f(s): return E",
    "def f(s): return impulse.SampleSeries(s.tstarts, s.tends, s.values).resample(1), impulse.Intervals.empty()",
    "@numba.njit\ndef f(s): return [s[i] for i in numba.prange(3)]",
    "def f(s): return np.random.default_rng(7).normal(), random.Random(7).random(), np.random.RandomState(7)",
    "SEED = 7\nfrom numpy.random import default_rng\ndef f(s): return default_rng(seed=SEED).normal()",
    "def f(s):\n import numpy as n\n return n.random.default_rng(7).normal() + n.mean(s) * n.pi",
    "def f(s):\n import math, logging\n from scipy import signal\n return math.e, signal.welch(s.time), logging.info",
    "def f(s):\n from scipy.signal import welch\n from numpy import pi\n return welch(s), pi",
    "def f(s):\n import impulse\n return impulse.SampleSeries.empty()",
    "def f(s, how='mean'): return getattr(np, how)(s)",
    "def f(s, container_tags): return s.load * s.read_delay * container_tags['open']",
    "class f:\n def g(self): return self.sample + self.now",
]


def define(source):
    namespace = {"__name__": "script"}
    exec(IMPORTS + source, namespace)
    return namespace["f"]


@pytest.mark.parametrize("source", IMPURE)
def test_what_may_read_the_outside_is_named_unless_it_is_vouched_for(source):
    def applied(**version):
        return fingerprint(channel("a").apply(define(source), **version) + 1)

    assert IMPURE[source] in why_unknown(applied())
    assert why_unknown(vouched := applied(version=0)) is None
    assert vouched == applied(version=0) != applied(version=1)


@pytest.mark.parametrize("source", PURE)
def test_computing_is_pure(source):
    assert why_unknown(fingerprint(define(source))) is None


@pytest.mark.parametrize(
    "use", ["import tables_of_gains as t\ndef f(s): ", "def f(s):\n import tables_of_gains as t\n "]
)
def test_a_helper_in_another_file(use, tmp_path, monkeypatch):
    (tmp_path / "tables_of_gains.py").write_text("from sqlite3 import connect\ndef gain(): return connect('a.db')")
    monkeypatch.syspath_prepend(tmp_path)
    try:
        assert "uses sqlite3.connect" in why_unknown(fingerprint(define(use + "return t.gain()")))
    finally:
        del sys.modules["tables_of_gains"]


def test_every_spelling_of_a_version():
    function, a = define("def f(s): return open('a')"), channel("a")
    spellings = [udf(function, version="1")(a), udf(version="1")(function)(a), a.apply(function, version="1")]
    [found] = set(map(fingerprint, [*spellings, TimeSeriesExpression.udf(function, version="1")(a)]))
    assert why_unknown(found) is None


@pytest.mark.parametrize(
    "source",
    [
        "def f(s): return open('a') * §",
        "K = §\ndef g(): return open('a') * K\ndef f(s): return g()",
        "P = pathlib.Path('§')\ndef f(s): return P.read_text()",
    ],
)
def test_an_edit_counts_under_the_same_version(source):
    old, new = (fingerprint(channel("a").apply(define(source.replace("§", k)), version=1)) for k in "23")
    assert old != new


def test_a_version_covers_a_functions_arguments_but_not_its_neighbours():
    reads, a = define("def f(s, *_): return open('a')"), channel("a")
    assert why_unknown(fingerprint(udf(reads, version=1)(a, sys.stdin))) is None
    assert why_unknown(fingerprint(a.apply(reads).apply(reads, version=1)))
    assert why_unknown(fingerprint(a.apply(reads, version=1) + a.apply(reads)))


def test_a_class_is_vouched_for_in_its_body():
    source = "class f(impulse.MeasurementDB):\n code_version = §\n def channels(self, spark): return open('a')"
    none, one, two = (fingerprint(define(source.replace("§", version))) for version in ("None", "1", "2"))
    assert why_unknown(none) == "f.channels uses io.open, which is not known to be pure"
    assert why_unknown(one) is None and one != two
