"""The commands, from their parsers. The layout of argparse is not used: it goes by the terminal and the version."""

import argparse
import inspect

from impulse.cli.main import _parser
from manual.reference.markdown import blocks, literal, prose, slug, table


def commands() -> str:
    [listed] = [one for one in _parser()._actions if isinstance(one, argparse._SubParsersAction)]
    summaries = {one.dest: _sentence(one.help) for one in listed._choices_actions}
    overview = [(f"[`impulse {name}`](#{slug(f'impulse {name}')})", text) for name, text in summaries.items()]
    return blocks(
        "`impulse COMMAND --help` prints a command's help, and `impulse --version` the version.",
        table(("Command", "What it does"), overview),
        *(_command(name, listed.choices[name], text) for name, text in summaries.items()),
    )


def _command(name: str, parser: argparse.ArgumentParser, summary: str) -> str:
    actions = [one for one in parser._actions if one.dest != "help" and one.help != argparse.SUPPRESS]
    needed = [_spelling(one) for one in actions if one.required or not one.option_strings]
    usage = " ".join(["impulse", name, *needed, *["[OPTIONS]"] * (len(needed) < len(actions))])
    own = [one for group in parser._action_groups[:2] for one in group._group_actions if one in actions]
    return blocks(
        f"## `impulse {name}`",
        f"```usage\n{usage}\n```",
        summary,
        _paragraphs(parser.description),
        _options("Argument", own),
        *(
            blocks(_paragraphs(group.description), _options(_sentence(group.title)[:-1], group._group_actions))
            for group in parser._action_groups[2:]
        ),
        _paragraphs(parser.epilog),
    )


def _paragraphs(text: str | None) -> str:
    return prose(inspect.cleandoc(text or "").replace("%%", "%"), level=3)


def _sentence(text: str | None) -> str:
    text = literal((text or "").replace("%%", "%"))
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}." if text else ""


def _options(title: str, actions: list[argparse.Action]) -> str:
    return table((title, "Meaning"), [(f"`{_spelling(one)}`", _meaning(one)) for one in actions])


def _meaning(action: argparse.Action) -> str:
    choices = ", ".join(f"`{one}`" for one in action.choices or ())
    return f"{_sentence(action.help)} {f'One of {choices}.' if choices else ''}"


def _spelling(action: argparse.Action) -> str:
    word = str(action.metavar or action.dest.upper())
    values = {0: "", "?": f"[{word}]", "*": f"[{word} ...]", "+": f"{word} ..."}.get(action.nargs or 0, word)
    return f"{', '.join(action.option_strings)} {word if action.nargs is None else values}".strip()
