"""Small recordings, ingested as a user would."""

import impulse


def ingest(folder, name, schema="fleet.silver", **channels):
    """Add a log that starts on 1 March 2025 at noon, UTC, with a row per second."""
    rows = [
        ",".join([f"2025-03-01T12:{at // 60:02}:{at % 60:02}Z", *map(str, row)])
        for at, row in enumerate(zip(*channels.values(), strict=True))
    ]
    header = ",".join('"{}"'.format(title.replace('"', '""')) for title in ["time", *channels])
    (file := folder / name).write_text("\n".join([header, *rows]) + "\n")
    impulse.ingest(file, schema, warehouse=folder / "warehouse")
    file.unlink()
