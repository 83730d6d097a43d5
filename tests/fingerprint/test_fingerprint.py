"""A fingerprint changes whenever results could, and with nothing else."""

import os
import subprocess
import sys
from dataclasses import dataclass
from datetime import timedelta
from textwrap import dedent

import numpy as np
import pytest
from pydantic import BaseModel

from impulse.expr import TagSelector, udf
from impulse.fingerprint import hashing as hashing
from tests.support.signals import channel, signal

IMPORTS = """
import abc, collections, contextlib, dataclasses, enum, functools, logging, math, operator, os, re, sys, time, typing
import numba, numpy as np, pandas as pd, polars as pl, pydantic
from impulse.expr import udf
from tests.support.signals import channel, signal
"""

# Each defines `f`. Putting the two values in place of § makes two definitions that behave differently.
EDITS = {
    "constant": ("def f(s): return s * §", "2", "3"),
    "constant's type": ("def f(s): return s.tstarts + §", "1", "1.0"),
    "sign of zero": ("def f(s): return s / §", "0.0", "-0.0"),
    "operator": ("def f(s): return s § 2", "*", "+"),
    "comparison": ("def f(s): return s § 2", "<", "<="),
    "method": ("def f(s): return s.§()", "min", "max"),
    "library function": ("def f(s): return np.§(s)", "min", "max"),
    "library function by another name": ("g = np.§\ndef f(s): return g(s)", "min", "max"),
    "ufunc": ("f = np.§", "sin", "cos"),
    "ufunc method": ("f = np.§.reduce", "add", "multiply"),
    "builtin": ("g = §\ndef f(s): return g(s)", "min", "max"),
    "library module": ("m = §\ndef f(s): return m.sqrt(s)", "np", "math"),
    "keyword's name": ("def f(s): return s.g(§=1)", "a", "b"),
    "order of parameters": ("def f(§): return a - b", "a, b", "b, a"),
    "indentation": ("def f(s):\n for x in s:\n  s.a()\n§s.b()", " ", "  "),
    "reach of a try": ("def f(s):\n§\n except E: pass", " s.a()\n try:\n  s.b()", " try:\n  s.a()\n  s.b()"),
    "returned text": ("def f(s):\n '§'\n return '§'", "a", "b"),
    "set constant": ("def f(s): return s in {'a', 'b', §}", "'c'", "'d'"),
    "default": ("def f(s, k=§): return s * k", "2", "3"),
    "keyword default": ("def f(s, *, k=§): return s * k", "2", "3"),
    "closure": ("def make(k): return lambda s: s * k\nf = make(§)", "2", "3"),
    "global": ("K = §\ndef f(s): return s * K", "2", "3"),
    "global in a comprehension": ("K = §\ndef f(s): return [x * K for x in s]", "2", "3"),
    "global in a nested class": ("K = §\ndef f(s):\n class A:\n  k = K\n return A.k", "2", "3"),
    "shadowed builtin": ("def min(s): return §\ndef f(s): return min(s)", "2", "3"),
    "nested table": ("T = {'a': [1, {'b': §}]}\ndef f(s): return T", "2", "3"),
    "order of a dict": ("T = dict(§)\ndef f(s): return list(T)[0]", "a=1, b=1", "b=1, a=1"),
    "middle of a long array": ("A = np.zeros(9999)\nA[5000] = §\ndef f(s): return A", "2", "3"),
    "mask of an array": ("A = np.ma.array([1, 2], mask=[§, 0])\ndef f(s): return A", "0", "1"),
    "pandas frame": ("T = pd.DataFrame({'a': [1, §], 'b': ['x', 'y']})\ndef f(s): return T", "2", "3"),
    "polars frame": ("T = pl.DataFrame({'a': [1, §]})\ndef f(s): return T", "2", "3"),
    "pattern": ("P = re.compile('§')\ndef f(s): return P.match(s)", "a", "b"),
    "seed": ("def f(s): return np.random.default_rng(§).normal()", "2", "3"),
    "helper's helper": ("def h(s): return §\ndef g(s): return h(s)\ndef f(s): return g(s)", "2", "3"),
    "mutual recursion": ("def g(s): return f(s - §)\ndef f(s): return s and g(s)", "2", "3"),
    "which of two cycles": (
        "def make(k):\n def a(): return b, k\n def b(): return a\n return a, b\n"
        "(a1, b1), (a2, b2) = make(1), make(2)\nf = [a1, a2, §]",
        "b1",
        "b2",
    ),
    "counter that is read": ("N = §\ndef f(s):\n global N\n N += 1\n return N", "2", "3"),
    "counter copied to another": ("N = §\ndef f(s):\n global M\n M = N + 1", "2", "3"),
    "log that a helper reads": ("L = [§]\ndef g(): return L[0]\ndef f(s):\n L.append(s)\n return g()", "2", "3"),
    "captured log that is read": (
        "def make(L): return lambda s: L.append(s) or [L for _ in s]\nf = make([§])",
        "2",
        "3",
    ),
    "object with an add": ("class A:\n def add(self): return §\nX = A()\ndef f(): return X.add()", "2", "3"),
    "global in a formula": ("K = §\ndef f(t): return t.query('a > @K')", "2", "3"),
    "global in a global formula": ("K, Q = §, 'K * 2'\ndef f(): return pd.eval(Q)", "2", "3"),
    "function attribute": ("def f(s): return s * f.k\nf.k = §", "2", "3"),
    "partial": ("f = functools.partial(lambda s, k: s * k, k=§)", "2", "3"),
    "methodcaller": ("f = operator.methodcaller('§')", "min", "max"),
    "builtin method": ("f = {'a': §}.get", "2", "3"),
    "decorated": (
        "def d(g):\n @functools.wraps(g)\n def w(s): return g(s)\n return w\n@d\ndef f(s): return §",
        "2",
        "3",
    ),
    "disguised as a library's": ("@functools.wraps(np.min)\ndef f(s): return §", "2", "3"),
    "cached": ("@functools.cache\ndef f(s): return §\nf(1)", "2", "3"),
    "context manager": ("@contextlib.contextmanager\ndef f(): yield §", "2", "3"),
    "single dispatch": ("@functools.singledispatch\ndef f(s): pass\nf.register(int, lambda s: §)\nf(1)", "2", "3"),
    "vectorized": ("f = np.vectorize(lambda x: §, otypes=[float])\nf([1])", "2", "3"),
    "jitted": ("K = §\n@numba.njit\ndef g(x): return x * K\ndef f(s): return g(s)", "2", "3"),
    "jit option": ("@numba.njit(fastmath=§)\ndef f(x): return x", "True", "False"),
    "jitted ufunc": ("@numba.vectorize\ndef f(x): return x * §", "2", "3"),
    "object's state": ("class A:\n def __call__(self): return self.k\nf = A()\nf.k = §", "2", "3"),
    "object's slots": ("class A:\n __slots__ = ('k',)\nf = A()\nf.k = §", "2", "3"),
    "bound method's sibling": ("class A:\n def g(self): return §\n def h(self): self.g()\nf = A().h", "2", "3"),
    "base class": ("class B(abc.ABC):\n def g(self): return §\nclass f(B):\n def g(self): super().g()", "2", "3"),
    "class attribute": ("class C:\n K = §\ndef f(s): return s * C.K", "2", "3"),
    "property": ("class f:\n @property\n def k(self): return §", "2", "3"),
    "cached property": ("class f:\n @functools.cached_property\n def k(self): return §", "2", "3"),
    "static method": ("class f:\n @staticmethod\n def k(): return §", "2", "3"),
    "generic class": ("T = typing.TypeVar('T')\nclass f(typing.Generic[T]):\n k = §", "2", "3"),
    "dataclass default": ("@dataclasses.dataclass(frozen=True)\nclass f:\n k: int | None = §", "2", "3"),
    "dataclass factory": (
        "@dataclasses.dataclass\nclass f:\n k: list[int] = dataclasses.field(default_factory=lambda: [§])",
        "2",
        "3",
    ),
    "named tuple": ("class A(typing.NamedTuple):\n k: int\nf = A(§)", "2", "3"),
    "default dict": ("f = collections.defaultdict(lambda: §, a=1)", "2", "3"),
    "enum": ("class E(enum.Enum):\n A = 1\n B = §\n C = 9\nS = {E.A, E.C}\ndef f(): return S", "2", "3"),
    "model default": ("class f(pydantic.BaseModel):\n k: int = §", "2", "3"),
    "logging function": ("L = logging.getLogger(__name__)\ndef f(): L.info(sys.stderr, §)", "2", "3"),
    "function in an expression": ("f = channel('a').apply(lambda s: s * §) > 1", "2", "3"),
    "argument of a function": ("f = udf(lambda s, k: s)(channel('a'), k=[§])", "1", "1.0"),
    "declared metric": ("f = channel('a').apply(len, container_metrics=['§'])", "a", "b"),
    "udf as a helper": ("@udf\ndef f(s): return §", "2", "3"),
    "eager operand": ("f = channel('a') + signal((0, 1, §))", "2", "3"),
    "kind of selector": ("f = channel('a', §)", "None", "'double'"),
    "order of aliases": ("f = channel('a').with_alias(*map(channel, '§'))", "bc", "cb"),
}


def fingerprint(obj):
    found = hashing.fingerprint(obj)
    assert hashing.why_unknown(found) is None
    return found


def define(source):
    namespace = {"__name__": "script"}
    exec(IMPORTS + dedent(source), namespace)
    return namespace["f"]


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_seen_and_a_repeat_is_not(name):
    source, old, new = EDITS[name]
    before, again, after = (fingerprint(define(source.replace("§", value))) for value in (old, old, new))
    assert before == again != after


def run(folder, *arguments, seed="0"):
    paths = os.pathsep.join([str(folder), *sys.path])
    environment = os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": paths, "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_it_is_the_same_in_another_process_file_and_module(tmp_path):
    show = "\nprint({!r}, fingerprint(f))\n"
    blocks = [source.replace("§", old) + show.format(name) for name, (source, old, _) in EDITS.items()]
    head = IMPORTS + "from impulse.fingerprint import fingerprint\n"
    (tmp_path / "one.py").write_text(head + "".join(blocks))
    (tmp_path / "moved").mkdir()
    (tmp_path / "moved" / "two.py").write_text(head + "\n# A remark.\n\n".join(["", *blocks]))
    as_script = run(tmp_path, "one.py", seed="1")
    assert len(as_script) == len(EDITS)
    assert not [line for line in as_script if "not known" in line]
    assert as_script == run(tmp_path / "moved", "-c", "import two", seed="2")


def test_comments_docstrings_and_layout_do_not_count():
    terse = """
        class A:
            def g(self): return None
        def f(s, k=2):
            class B: x = 1
            try: s = A().g(s, k)
            except ValueError: pass
            if s: return "x"
    """
    wordy = '''
        class A:
            """A class."""

            def g(self):
                """A method."""
                return None

        def f(s: int, k: float = 2) -> str:
            """A function."""
            class B:
                """Another class."""
                x = 1
            try:  # A remark.
                s = A().g(
                    s,
                    k,
                )
            except ValueError:
                pass
            if s:
                return "x"
    '''
    assert fingerprint(define(terse)) == fingerprint(define(wordy))


@pytest.mark.parametrize(
    ("use", "sees_the_rest"),
    [
        ("import tools.gain\ndef f(s): return tools.gain.scale(s)", False),
        ("from tools.gain import scale\ndef f(s): return scale(s)", False),
        ("def f(s):\n from tools.gain import scale\n return scale(s)", False),
        ("from tools.relay import f", False),
        ("def f(s):\n import tools.gain\n return tools.gain.scale(s)", True),
        ("from tools import gain\ndef f(s, name): return getattr(gain, name)(s)", True),
    ],
)
def test_helpers_in_other_files_count(use, sees_the_rest, tmp_path, monkeypatch):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools" / "relay.py").write_text("def f(s):\n from .gain import scale\n return scale(s)")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def with_values(gain, other):
        (tmp_path / "tools" / "gain.py").write_text(f"K = {gain}\nOTHER = {other}\ndef scale(s): return s * K")
        try:
            return fingerprint(define(use))
        finally:
            for name in ("tools", "tools.gain", "tools.relay"):
                sys.modules.pop(name, None)

    assert with_values(2, 0) == with_values(2, 0) != with_values(3, 0)
    assert (with_values(2, 0) != with_values(2, 1)) == sees_the_rest


@pytest.mark.parametrize(
    "source",
    [
        "L = []\ndef f(x): L.append(x)",
        "N = 0\ndef f(x):\n global N\n N += 1",
        "C = collections.Counter()\ndef f(x): C[x] += 1",
        "def make(n, seen):\n def f(x):\n  nonlocal n\n  n += 1\n  seen.add(x)\n return f\nf = make(0, set())",
    ],
)
def test_counting_its_own_calls_does_not_change_a_function(source):
    function = define(source)
    before = fingerprint(function)
    function(1)
    assert fingerprint(function) == before


def test_scipy_objects_count_by_their_parameters_alone():
    interpolate, stats = map(pytest.importorskip, ("scipy.interpolate", "scipy.stats"))

    def hashes(k):
        np.random.random()
        return fingerprint(interpolate.UnivariateSpline([0, 1, 2, 3], [0, 1, k, 4])), fingerprint(stats.norm(0, k))

    for before, again, after in zip(hashes(2), hashes(2), hashes(3), strict=True):
        assert before == again != after


def test_a_wheel_rebuilt_under_one_version_counts(tmp_path, monkeypatch):
    def with_content(folder, digest):
        site = tmp_path / folder / "site-packages"
        (info := site / "team_tools-1.0.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text("Name: team_tools\nVersion: 1.0\n")
        (info / "direct_url.json").write_text("{}")
        (info / "RECORD").write_text(f"team_tools.py,sha256={digest},0\n{info.name}/direct_url.json,sha256={folder},2")
        (site / "team_tools.py").touch()
        monkeypatch.syspath_prepend(site)
        return fingerprint(channel("a").apply(define("def f(s):\n import team_tools"), version=1))

    assert with_content("one", "a") == with_content("two", "a") != with_content("three", "b")


def test_a_new_release_of_an_installed_helper_counts(tmp_path):
    def with_release(version):
        site = tmp_path / version / "site-packages"
        (site / f"team_tools-{version}.dist-info").mkdir(parents=True)
        (site / f"team_tools-{version}.dist-info" / "METADATA").write_text(f"Name: team_tools\nVersion: {version}\n")
        (site / "team_tools.py").write_text("def scale(s): return s")
        code = "import team_tools, impulse, impulse.fingerprint as f\n"
        code += "print(f.fingerprint(impulse.udf(lambda: team_tools.scale(1), version=1)()))"
        return run(site, "-c", code)

    assert with_release("1.0") != with_release("1.1")


def test_it_is_computed_afresh():
    table = {"gain": 2}
    expression = (channel("a").apply(lambda s: s * table["gain"]) > 1).expand("1s")
    before = fingerprint(expression)
    table["gain"] = 3
    assert fingerprint(expression) != before


def test_running_a_jitted_function_changes_nothing():
    function = define("@numba.njit\ndef f(x): return x + 1")
    before = fingerprint(function)
    assert function(1) == 2
    assert fingerprint(function) == before


@dataclass
class Limits:
    high: float


class Settings(BaseModel):
    gain: float = 1


def test_equal_definitions_hash_alike():
    a = channel("a")
    shared = a + 1
    for one, other in [
        (0, 0.0),
        (np.float32(2), np.int64(2)),
        (2**60, 2.0**60),
        ([0, 1], (0.0, 1.0)),
        (np.arange(3), np.arange(3.0)),
        (Limits(1), Limits(1.0)),
        (Settings(), Settings(gain=1)),
        (a > 5, (channel("a") > 5.0).alias("named")),
        (shared * shared, (a + 1) * (a + 1)),
    ]:
        assert fingerprint(one) == fingerprint(other)


def test_different_definitions_hash_differently():
    a, b, first = channel("a"), channel("b"), udf(lambda s, k: s)
    values = [None, "None", 0, False, "0", b"0", 2**60, 2**60 + 1, 0.5, float("nan"), [], {}, set(), [[]], ["a", "b"]]
    values += [["ab"], [["a"], "b"], {"a": "b"}, timedelta(1), timedelta(2), np.array([2**60]), np.array([2**60 + 1])]
    values += [np.zeros((1, 2)), np.zeros((2, 1)), signal((0, 1, 1)), signal((0.0, 1.0, 1)), Limits(1), Limits(2)]
    values += [Settings(), Settings(gain=2), a, a - b, b - a, a - 1, 1 - a, first(a, b), first(b, a)]
    values += [channel("a", "string") == "1", channel("a", "string") == 1]
    values += [
        a.resample("1s"),
        a.resample("2s"),
        TagSelector("k") > 9,
        TagSelector("k") > "9",
        TagSelector("k", "int"),
    ]
    hashes = {fingerprint(value) for value in values}
    assert len(hashes) == len(values)


def test_deep_and_heavily_shared_expressions_are_hashed():
    def doubled(start, times):
        expression = channel("a").apply(lambda s: s + start)
        for _ in range(times):
            expression = expression + expression
        return fingerprint(expression)

    assert doubled(1, 3000) == doubled(1, 3000) != doubled(2, 3000)
