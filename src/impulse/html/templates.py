"""The files in assets/."""

from importlib.resources import files

import jinja2

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("impulse.html", "assets"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.policies["json.dumps_kwargs"] = {"allow_nan": False, "separators": (",", ":")}


def asset(name: str) -> str:
    return files("impulse.html").joinpath("assets", name).read_text(encoding="utf-8")
