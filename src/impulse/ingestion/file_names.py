"""What a file's name says about it, and names that are safe to use."""

import re

_COMPANIONS = re.compile(r"\..*|~\$.*|thumbs\.db|desktop\.ini|__macosx|.*\.(tdms_index|toml)", re.IGNORECASE)


def is_companion(name: str) -> bool:
    """Tell whether a file or folder of that name lies beside logs without being one."""
    return is_clutter(name) or is_can_database(name)


def is_clutter(name: str) -> bool:
    return _COMPANIONS.fullmatch(name) is not None


def is_can_database(name: str) -> bool:
    return name.lower().endswith((".dbc", ".arxml", ".kcd", ".sym"))


def name_parts(name: str) -> list[str]:
    """Return the folders and the file in a name from elsewhere, without those that lead up or to a root.

    >>> name_parts("../a\\\\b.csv"), name_parts("C:/logs/./c.csv")
    (['a', 'b.csv'], ['logs', 'c.csv'])
    """
    return [part for part in re.split(r"[/\\]", name) if not re.fullmatch(r"\.{0,2}|[A-Za-z]:", part)]


def plain_name(name: str) -> str:
    """Return a name for a copy that any file system takes."""
    return re.sub(r"[^A-Za-z0-9_.-]", "_", name)[-100:].strip(".") or "log"
