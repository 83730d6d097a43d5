"""From bytes to text. No character is ever replaced."""

import charset_normalizer

from impulse.errors import IngestError

# In order of preference. Among more code pages, a few degree signs would be guessed wrongly about half of the time.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def encoding_of(data: bytes) -> str:
    """Tell Unicode from Western European text. UTF-16 and UTF-32 need their byte order mark."""
    fitting = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=9, preemptive_behaviour=False)
    return min((match.encoding for match in fitting), key=_ENCODINGS.index)


def decode(data: bytes, encoding: str | None = None) -> str:
    """Return the text, in the user's `encoding` if there is one.

    >>> decode(b"\\xb0C"), decode("°C".encode()), decode(b"\\x97\\xac", "cp932")
    ('°C', '°C', '流')
    """
    try:
        return data.decode(encoding or ("ascii" if data.isascii() else encoding_of(data)))
    except UnicodeDecodeError as error:
        raise undecodable(error) from None


def undecodable(error: UnicodeDecodeError) -> IngestError:
    around = error.object[max(error.start - 20, 0) : error.end + 20]
    tried = "in the code page that was tried" if error.encoding == "charmap" else error.encoding
    return IngestError(f"Some of its text is not {tried}: {bytes(around)!r}. Give its --encoding, such as cp1252.")
