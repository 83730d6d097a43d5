"""The manual: its examples run, its links lead somewhere, and its reference is complete and current."""

import inspect
import os
import pkgutil
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

import impulse
from impulse.cli import commands
from impulse.demo import fleet
from impulse.report.config_schema import config_schema
from manual import DOCS, ROOT
from manual.examples import BLOCK, Example, Session, examples_in
from manual.reference.markdown import slug
from manual.reference.pages import FOLDER, render

PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])
TUTORIAL = DOCS / "tutorial.md"
COMMAND = r"(?:impulse|python|pip|make|cd) [^\n]+"
# Words that each of bash, PowerShell and cmd.exe passes on unchanged: plain ones, and those in double quotes.
PORTABLE = re.compile(r"""(?:[\w./:=+~-]+|"(?:[^"$%`!\\]|\\(?=\w))+")(?: +|$)""")


def text_of(page):
    return page.read_text(encoding="utf-8")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def runnable(page):
    """The doctests in the reference are run where they stand, with the names of their modules."""
    return [one for one in examples_in(text_of(page)) if page.parent != FOLDER or one.language != "pycon"]


def case(page):
    on_spark = any(one.needs_spark for one in runnable(page))
    return pytest.param(page, on_spark, id=name_of(page), marks=[pytest.mark.spark] if on_spark else [])


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    fleet.load(folder / "logs", folder / "warehouse")
    return folder


@pytest.mark.parametrize(("page", "on_spark"), [case(page) for page in PAGES if runnable(page) and page != TUTORIAL])
def test_examples_run(page, on_spark, demo_folder, tmp_path, monkeypatch, request):
    if on_spark:
        request.getfixturevalue("spark")
    monkeypatch.chdir(shutil.copytree(demo_folder, tmp_path / "work"))
    monkeypatch.delenv("IMPULSE_WAREHOUSE", raising=False)
    session = Session(page.name)
    for example in runnable(page):
        session.run(example)


def test_the_tutorial_runs_in_a_shell_from_an_empty_folder(tmp_path):
    script = []
    for example in examples_in(text_of(TUTORIAL)):
        assert example.file or example.language == "sh", "The reader must be told where to put this."
        script.append(f"cat > {example.file} <<'END'\n{example.code}END" if example.file else example.code)
    variables = {name: value for name, value in os.environ.items() if name != "IMPULSE_WAREHOUSE"}
    variables["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    done = subprocess.run(["bash", "-ec", "\n".join(script)], cwd=tmp_path, env=variables, capture_output=True)
    assert (done.returncode, done.stderr.decode()) == (0, "")
    named = set(re.findall(r"(?:--html|-o) (\S+)", text_of(TUTORIAL)))
    assert {"report.html", "cooling.html", "cooling.xlsx"} <= named & {path.name for path in tmp_path.rglob("*")}


def commands_in(text):
    for language, _, code in BLOCK.findall(text):
        if language in ("sh", "text"):
            yield from filter(None, code.splitlines()) if language == "sh" else re.findall(f"(?m)^{COMMAND}", code)
    spans = re.findall(r"`([^`]+)`", BLOCK.sub("", text))
    yield from (span for span in spans if re.fullmatch(rf"{COMMAND}|--[a-z-]+ .*['\"].*", span))


def is_portable(command):
    """A `>` into a file is taken by all three, as long as it stands alone."""
    return not PORTABLE.sub("", re.sub(r" > (?=[\w./-]+$)", " ", command))


@pytest.mark.parametrize(
    "words", ["'a > 1'", "a>1", "{a}_*", "a,b", '"$HOME"', '"%Y%m"', '"a!"', "a \\", "a # b", '"a \\"b\\""', "@a", '""']
)
def test_what_one_of_the_shells_would_change_is_noticed(words):
    assert is_portable("impulse find logs/a.csv \"a > 1 and b == 'x'\" --tag a=b")
    assert not is_portable(f"impulse find {words}")


@pytest.mark.parametrize("page", [*PAGES, *sorted(ROOT.glob("examples/*.py"))], ids=name_of)
def test_commands_suit_bash_powershell_and_cmd(page):
    text = text_of(page)
    found = commands_in(text) if page.suffix == ".md" else re.findall(rf"(?m)^ *({COMMAND})", text)
    assert [command for command in found if not is_portable(command)] == []


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", text_of(page)))
    return [slug(heading) for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", BLOCK.sub("", text_of(page))))
    targets = {file: page.parent / (file or page.name) for file, _ in links}
    anchors = {
        file: anchors_of(path) if path.suffix == ".md" else [] for file, path in targets.items() if path.exists()
    }
    assert [link for link in links if link[0] not in anchors or (link[1] and link[1] not in anchors[link[0]])] == []


@pytest.mark.parametrize("page", sorted(DOCS.rglob("*.md")), ids=name_of)
def test_no_two_headings_share_an_anchor(page):
    """GitHub and the site number the second one in different ways."""
    anchors = anchors_of(page)
    assert {one for one in anchors if anchors.count(one) > 1} == set()


@pytest.mark.parametrize("page", sorted(DOCS.glob("how-to/*.md")), ids=name_of)
def test_a_how_to_starts_with_an_example_and_its_picture(page):
    start, picture, _ = text_of(page).partition(f"](../pictures/{page.stem}.png)")
    assert picture and (DOCS / "pictures" / f"{page.stem}.png").exists()
    assert BLOCK.search(start) and "\n## " not in BLOCK.sub("", start)


def test_every_picture_is_shown():
    text = "".join(map(text_of, PAGES))
    assert [path.name for path in DOCS.rglob("*.png") if f"{path.name})" not in text] == []


def test_every_page_is_in_the_navigation():
    navigation = tomllib.loads(text_of(ROOT / "zensical.toml"))["project"]["nav"]
    listed = re.findall(r"'([^']+\.md)'", repr(navigation))
    assert sorted(listed) == sorted(page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md"))


def test_the_reference_is_current(monkeypatch):
    monkeypatch.setenv("COLUMNS", "33")
    pages = render()
    stale = [name for name, text in pages.items() if not (FOLDER / name).exists() or text_of(FOLDER / name) != text]
    assert stale == [], "Run `make docs`."
    assert {path.name for path in FOLDER.iterdir()} == set(pages)


def test_every_public_name_is_in_the_reference_with_its_docstring():
    text = "".join(map(text_of, FOLDER.glob("*.md")))
    assert [name for name in dir(impulse) if f"\n## `{name}`\n" not in text] == []
    words = " ".join(re.sub(r"(?m)^(```\w*|#+)", "", text).split())
    docs = {}
    for name in dir(impulse):
        if inspect.isfunction(thing := getattr(impulse, name)) or inspect.isclass(thing):
            docs[name] = thing.__doc__
        for member, value in inspect.getmembers_static(thing) if inspect.isclass(thing) else ():
            if member[0] != "_" and inspect.isfunction(value) and value.__qualname__ == f"{name}.{member}":
                docs[f"{name}.{member}"] = value.__doc__
    plain = {name: re.sub(r"(?m)^ *(```\w*|#+)", "", doc).split() for name, doc in docs.items() if doc}
    assert [name for name, doc in plain.items() if " ".join(doc) not in words] == []


def test_every_command_is_in_the_reference():
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    assert "ingest" in names
    assert {f"impulse-{name}" for name in names} <= set(anchors_of(FOLDER / "commands.md"))


def test_every_key_of_a_config_is_described_in_the_reference():
    schema = config_schema()
    keys = [pair for part in (schema, *schema["$defs"].values()) for pair in part.get("properties", {}).items()]
    text = text_of(FOLDER / "config.md")
    assert [key for key, _ in keys if not re.search(rf"(?m)^#+ `(.*\.)?{re.escape(key)}`$", text)] == []
    assert [key for key, value in keys if not value.get("description")] == []


def test_an_example_that_fails_is_noticed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, code in [("sh", "impulse run none.py"), ("sh", "ls"), ("pycon", ">>> 1\n2\n")]:
        with pytest.raises(AssertionError):
            Session("page").run(Example(language, None, code))
    assert not list(Path().iterdir())


def test_the_site_builds_and_is_searched_as_a_file_with_no_network(tmp_path, chromium):
    shutil.copytree(DOCS, tmp_path / "docs")
    shutil.copy(ROOT / "zensical.toml", tmp_path)
    subprocess.run([sys.executable, "-m", "zensical", "build", "--strict"], cwd=tmp_path, check=True)
    with chromium.new_page() as tab:
        asked = []
        tab.on("request", lambda request: asked.append(request.url))
        tab.goto((tmp_path / "site/index.html").as_uri())
        tab.get_by_role("button", name="Search").first.click()
        tab.get_by_role("combobox").fill("RainflowHistogram")
        tab.locator('a[href$="#rainflowhistogram"]').first.click()
        tab.wait_for_url("**/reference/entities.html*")
    assert [url for url in asked if not url.startswith(("file:", "data:"))] == []
