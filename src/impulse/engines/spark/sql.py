"""Names and values as Spark SQL text, in forms that no session setting reads differently."""

import re
from collections.abc import Iterable

from pyspark.sql.types import ArrayType, DataType, MapType, StructType

from impulse.engines.protocol import Id
from impulse.errors import DefinitionError


def quoted(*parts: str) -> str:
    """Return a dotted name.

    >>> quoted("delta", "/a`b")
    '`delta`.`/a``b`'
    """
    name = ".".join("`" + part.replace("`", "``") + "`" for part in parts)
    if "${" in name:
        raise DefinitionError(f"Spark would read the '${{' in {name} as the start of a variable. Use another name.")
    return name


def type_name(kind: DataType) -> str:
    """Unlike `simpleString`, this quotes the names of a struct's fields."""
    if isinstance(kind, StructType):
        return f"struct<{', '.join(f'{quoted(field.name)} {type_name(field.dataType)}' for field in kind.fields)}>"
    if isinstance(kind, MapType):
        return f"map<{type_name(kind.keyType)}, {type_name(kind.valueType)}>"
    return f"array<{type_name(kind.elementType)}>" if isinstance(kind, ArrayType) else kind.simpleString()


def one_of(column: str, values: Iterable[Id]) -> str:
    """Return the condition that a column has one of some values.

    >>> print(one_of("id", [7, "a-1", "it's"]))
    `id` IN (7, 'a-1', CAST(X'69742773' AS STRING))
    """
    return f"{quoted(column)} IN ({', '.join(map(_literal, values))})"


def _literal(value: Id) -> str:
    if not isinstance(value, str):
        return str(int(value))
    # What quotes, backslashes and `${...}` mean in a string depends on the session.
    return f"'{value}'" if re.fullmatch(r"[\w .:/+-]*", value) else f"CAST(X'{value.encode().hex()}' AS STRING)"
