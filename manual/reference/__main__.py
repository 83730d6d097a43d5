from manual.reference.pages import FOLDER, render

pages = render()
FOLDER.mkdir(exist_ok=True)
for path in FOLDER.glob("*.md"):
    if path.name not in pages:
        path.unlink()
for name, text in pages.items():
    (FOLDER / name).write_text(text, encoding="utf-8", newline="\n")
