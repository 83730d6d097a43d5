"""The names of the types that a tag's text can be read as."""

from datetime import date, datetime

CAST_TYPES: dict[str, type] = {
    "string": str,
    "int": int,
    "long": int,
    "double": float,
    "float": float,
    "boolean": bool,
    "date": date,
    "timestamp": datetime,
}
