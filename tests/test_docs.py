"""Runs the examples of each page, in order, in a folder that holds the demo's logs and tables."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

from docs import make_api
from impulse.cli.main import main
from impulse.demo import fleet
from tests.support.shared import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(\w+)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def runnable(page):
    blocks = BLOCK.findall(page.read_text())
    return [one for one in blocks if one[0] in ("python", "pycon", "toml") or re.search("(?m)^impulse ", one[2])]


def case(page):
    on_spark = any("local_spark(" in code or "--spark" in code for kind, _, code in runnable(page) if kind != "text")
    return pytest.param(page, on_spark, id=page.name, marks=[pytest.mark.spark] if on_spark else [])


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    fleet.load(folder / "logs", folder / "warehouse")
    return folder


@pytest.mark.parametrize(("page", "on_spark"), [case(page) for page in PAGES if runnable(page)])
def test_examples_run(page, on_spark, demo_folder, tmp_path, monkeypatch, request):
    if on_spark:
        request.getfixturevalue("spark")
    monkeypatch.chdir(shutil.copytree(demo_folder, tmp_path / "work"))
    monkeypatch.delenv("IMPULSE_WAREHOUSE", raising=False)
    names = {"__name__": "docs"}
    for kind, title, code in runnable(page):
        if file := re.search(r'title="(.+)"', title):
            Path(file[1]).write_text(code)
        if kind == "python":
            exec(compile(code, page.name, "exec"), names)
        elif kind == "pycon":
            examples = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples, clear_globs=False).failed
            names = examples.globs
        elif kind == "sh":
            for line in re.findall("(?m)^impulse (.*)", code.replace("\\\n", " ")):
                assert main(shlex.split(line, comments=True)) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_reference_is_current():
    assert make_api.PAGE.read_text(encoding="utf-8") == make_api.render(), "Run `make api`."
