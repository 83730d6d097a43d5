"""Parts that use each shared piece as simply as can be. The server takes them in with --import."""

import time
from pathlib import Path

import polars as pl
from nicegui import ui

import impulse
from impulse.app.common import ErrorNote, FormulaField, FrameTable, TableColumn, Work, button, confirm, field, toolbar
from impulse.app.parts import PARTS, AppPart
from impulse.errors import warn
from impulse.progress import progress


def count_until_stopped():
    try:
        with progress("Counting", 10**6) as advance:
            while True:
                advance(1)
                time.sleep(0.01)
    finally:
        Path("ended").touch()


def never_look_up():
    with progress("Sleeping", 1):
        time.sleep(3600)


async def first(screen):
    async def count():
        ids = await screen.compute(lambda: [one.container_id for one in screen.tab.db()])
        total.text = f"{len(ids)} recordings"

    async def ask():
        answer.text = str(await confirm(f"Delete {word.value}?", "It cannot be undone."))

    async def look_up():
        with note.catching():
            await screen.compute(lambda: screen.tab.db()[word.value])

    def save():
        (file := screen.scratch() / "word.txt").write_text(word.value)
        screen.download(file)

    with toolbar():
        word = field("Word", screen.drafts.get("word", ""))
        word.on_value_change(lambda: screen.drafts.set("word", word.value))
        button("Keep", lambda: screen.address.set(word=word.value, push=True), kind="primary")
        button("Count", lambda: work.run("Counting", count_until_stopped))
        button("Sleep", lambda: work.run("Sleeping", never_look_up))
        button("Warn", lambda: work.run("Warning", warn, word.value))
        button("Look up", look_up)
        button("Remove", ask)
        button("Save", save)
        button("Choose", lambda: screen.tab.choose([2, 1]))
    work, note = Work(screen), ErrorNote()
    ui.label(screen.address.get("word", "")).classes("kept")
    total, answer = ui.label().classes("total"), ui.label().classes("answer")
    screen.on_silver(count)
    await count()


async def second(screen):
    def show():
        choice.text = str(screen.tab.choice)

    choice = ui.label().classes("chosen")
    screen.on_choice(show)
    show()
    columns = [TableColumn("n", "Number", is_number=True, width=100), TableColumn("name", "Name")]
    table = FrameTable(screen, columns, lambda row: screen.tab.link("/first", word=row["n"]))
    table.show(pl.select(n=pl.int_range(1_000_000), name=pl.lit(screen.address.get("name", "row"))))


async def third(screen):
    def submit():
        submitted.text = formula.value

    with toolbar():
        signals = {"power": impulse.formula("speed * 2")}
        formula = FormulaField(screen, signals=lambda: signals, on_submit=submit).classes("grow")
        button("Set", lambda: setattr(formula, "value", "power > 1"))
        button("Blame", lambda: formula.show_error("It is the power.", 0, 5))
    submitted = ui.label().classes("submitted")


PARTS[:0] = [AppPart("third", "looks_3", third)]
PARTS[:0] = [AppPart("first", "looks_one", first), AppPart("second", "looks_two", second, needs_data=False)]
