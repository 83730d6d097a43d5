r"""Where a named table lives when there is no catalog.

## Warehouses

Without a Spark catalog, the table `catalog.schema.table` is the Delta table at `<warehouse>/catalog/schema/table`. The
warehouse is the first of `--warehouse` on the command line, `warehouse=` in Python, the variable `IMPULSE_WAREHOUSE`,
and `./warehouse`.

Each part of a table's name has only letters, digits, `_` and `-`, so no name leads out of the warehouse. delta-rs
cannot work under a path that has `[`, `]`, `|`, `\` or an escape such as `%20` in a folder's name; such a path is
refused. So is a URL with `#` or `?`. A `file:` URL with a host is a UNC path on Windows, and refused elsewhere.

## Object stores

A warehouse may be a URL, such as `s3://bucket/warehouse`. S3 is tested, against a local server; other schemes go to
delta-rs as they are. The store must support conditional writes, as S3 does.

Credentials come from the environment alone: `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and `AWS_REGION`. A server of
your own also needs `AWS_ENDPOINT_URL`, and `AWS_ALLOW_HTTP=true` if it has no TLS. A URL with a password in it is
refused. Credentials reach no table, hash, message or page.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from impulse.errors import DefinitionError

_PART = re.compile(r"\w[\w-]*")
URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")


def is_part(name: str) -> bool:
    """Tell whether a catalog, a schema or a table can have that name."""
    return _PART.fullmatch(name) is not None


def split_name(name: str, form: str = "catalog.schema.table") -> list[str]:
    """Return the parts of a dotted name of that form. They are safe in a path and between backticks.

    >>> split_name("`my-fleet`.silver", "catalog.schema")
    ['my-fleet', 'silver']
    """
    parts = [part[1:-1] if part[:1] == part[-1:] == "`" else part for part in name.split(".")]
    if len(parts) != form.count(".") + 1 or not all(map(is_part, parts)):
        raise DefinitionError(
            f"{name!r} is not of the form {form}, with only letters, digits, '_' and '-' in each part."
        )
    return parts


def local_path(location: str) -> Path | None:
    """Return the location as an absolute path, or None if it is in an object store."""
    if not location.startswith("file:"):
        return None if URL.match(location) else Path(location).expanduser().absolute()
    if (text := path_in_url(location)).startswith("//") and os.name != "nt":
        raise DefinitionError(f"{location} names another computer. Mount its folder here, and give that path.")
    return Path(text)


def path_in_url(url: str) -> str:
    """Return the path that a `file:` URL stands for. A host makes it a UNC path.

    >>> [path_in_url(f"file:{rest}") for rest in ("//server/share/a%20b", "//localhost/a", "/a#1", "///C:/a", "//C:/a")]
    ['//server/share/a b', '/a', '/a#1', 'C:/a', 'C:/a']
    """
    path = unquote(re.sub(r"^file:(//(localhost)?(?=/))?", "", url, flags=re.IGNORECASE))
    return re.sub(r"^/+(?=[A-Za-z]:(/|$))", "", path)


@dataclass(frozen=True)
class Warehouse:
    """A folder or an object store's URL, in which `catalog.schema.table` is `catalog/schema/table`."""

    root: str

    @classmethod
    def at(cls, root: str | os.PathLike[str] | None = None) -> "Warehouse":
        """Return the warehouse at `root`, else at `IMPULSE_WAREHOUSE`, else at `./warehouse`."""
        chosen = os.fspath(root or os.environ.get("IMPULSE_WAREHOUSE") or "warehouse")
        if urlsplit(chosen).password if URL.match(chosen) else False:
            raise DefinitionError("A warehouse URL must not hold credentials. Put them in the environment instead.")
        if not local_path(chosen) and (mark := re.search("[#?]", chosen)):  # All tables would share one folder.
            raise DefinitionError(f"A warehouse URL cannot have {mark[0]!r} in it, since its path would end there.")
        return cls(str(local_path(chosen) or chosen.rstrip("/")))

    def locate(self, table: str) -> str:
        """Return the path or URL of a table."""
        return "/".join([self.root, *split_name(table)])
