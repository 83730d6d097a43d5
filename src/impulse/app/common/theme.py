"""The look that all parts share, and the files that the browser loads for them."""

from pathlib import Path

from nicegui import app, ui
from starlette.requests import Request
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

_APP = Path(__file__).parents[1]
LOGO = _APP / "common" / "logo.svg"

_FIELD = "dense outlined hide-bottom-space"
_DEFAULT_PROPS: dict[type[ui.element], str] = {
    ui.button: "unelevated no-caps no-wrap :ripple=false",
    ui.input: f"{_FIELD} spellcheck=false autocomplete=off",
    ui.number: _FIELD,
    ui.textarea: _FIELD,
    ui.select: f"{_FIELD} options-dense dropdown-icon=expand_more transition-duration=0",
    ui.checkbox: "dense",
    ui.radio: "dense",
    ui.switch: "dense",
    ui.toggle: "dense unelevated no-caps :ripple=false",
    ui.tabs: "dense no-caps inline-label align=left",
    ui.menu: "transition-duration=0",
    ui.menu_item: "dense",
    ui.dialog: "transition-duration=100 transition-show=fade transition-hide=fade",
    ui.tooltip: ":delay=500 transition-duration=0 :offset=[0,6]",
}


def install() -> None:
    """Serve the scripts and styles of each subpackage under /assets, and put all styles on the page, ours first."""
    for kind, props in _DEFAULT_PROPS.items():
        kind.default_props(props)
    app.add_route("/assets/{path:path}", _asset)
    styles = sorted(_APP.glob("*/*.css"), key=lambda path: (path.parent.name != "common", path))
    links = [f'<link rel="stylesheet" href="/assets/{path.relative_to(_APP).as_posix()}">' for path in styles]
    ui.add_head_html("\n".join([*links, '<script src="/assets/common/page.js"></script>']), shared=True)
    app.config.quasar_config = {"brand": {}, "loadingBar": {"skipHijack": True}}  # The colours are in tokens.css.
    app.config.vue_config_script += "impulse.beforeMount();"


_FILES = StaticFiles(directory=_APP)


async def _asset(request: Request) -> Response:
    path = request.path_params["path"]
    if not path.endswith((".js", ".css", ".svg")):
        return Response(status_code=404)
    response = await _FILES.get_response(path, request.scope)
    response.headers["Cache-Control"] = "no-cache"  # An upgrade changes them under the same name.
    return response
