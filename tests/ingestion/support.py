"""Writing small logs, and reading back what ingest makes of them."""

from datetime import UTC, datetime

import polars as pl

import impulse
from impulse.ingestion.formats import opened
from impulse.ingestion.normalize.recording import Recording, Texts
from impulse.ingestion.settings import Settings
from impulse.ingestion.sources import LogSource, name_date

TABLES = ["channels", "poi_channels", "channel_metrics", "container_tags", "container_metrics"]


def utc(text):
    """Return an ISO time in UTC as epoch seconds."""
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path, **options):
    """Return the recording, and each channel's rows in seconds by "name" or "name [unit]". Nothing is stored."""
    settings = Settings.of(**options)
    source = LogSource(path)
    with opened(source, settings.options, name_date(source.name)) as (reader, file):
        recording, rows = Recording(file, reader.read(file), settings.max_gap), {}
        chunks = list(recording.rows())
    for channel_id, chunk in chunks:
        if recording.channels[channel_id - 1].value_type == "string" and not isinstance(chunk, Texts):
            continue  # The same texts once more, as codes.
        times = [chunk.times] if isinstance(chunk, Texts) else [chunk.starts, chunk.ends]
        seconds = ([time / 10**9 for time in column.tolist()] for column in times)
        values = ["NaN" if value != value else value for value in chunk.values]
        rows.setdefault(channel_id, []).extend(zip(*seconds, values, strict=True))
    return recording, {_key(channel): rows.get(channel.channel_id, []) for channel in recording.channels}


def _key(channel):
    key = f"{channel.channel_name} [{channel.unit}]" if channel.unit else channel.channel_name
    return f"{channel.group}/{key}" if channel.group else key


class Site:
    """A folder of logs and a warehouse."""

    def __init__(self, folder):
        self.logs, self.warehouse = folder / "logs", folder / "warehouse"

    def log(self, name, *speeds, start=None):
        """Write a speed for each second, from 0 or from an ISO time."""
        rows = "".join(f"{second + (utc(start) if start else 0)},{speed}\n" for second, speed in enumerate(speeds))
        return write(self.logs / name, "time [s],speed [km/h]\n" + rows)

    def ingest(self, paths=None, **options):
        return impulse.ingest(self.logs if paths is None else paths, "my.silver", warehouse=self.warehouse, **options)

    def outcomes(self, paths=None, **options):
        return [(file.status, file.container_id) for file in self.ingest(paths, strict=False, **options).files]

    def report(self):
        """Return an incremental report of the time spent at each speed."""
        source = {f"{name}_table": f"my.silver.{name}" for name in TABLES[2:]} | {"channels_uri": "my.silver.channels"}
        config = {
            "source": source,
            "unity_sink": {"catalog": "my", "schema": "gold", "table_prefix": "r"},
            "incremental": {"enabled": True},
            "measurement_dimensions": ["container_id", "car"],
        }
        report, page = impulse.Report("r", config=config, warehouse=self.warehouse), impulse.Page(1)
        page.add_aggregation(impulse.HistogramDuration("speeds", report.query.channel(channel_name="speed"), [0, 999]))
        report.add_page(page)
        return report

    def path(self, table):
        return self.warehouse / "my" / "silver" / table

    def table(self, name):
        rows = pl.read_delta(str(self.path(name)))
        return rows.sort(pl.all())

    def speeds(self):
        """Return the values of each container that is listed."""
        samples = self.table("channels")
        ids = self.table("container_metrics")["container_id"]
        return {id_: samples.filter(container_id=id_)["value"].to_list() for id_ in ids}

    def content(self):
        """Return all rows, without what tells one run or folder from another."""
        rows = {name: self.table(name) for name in TABLES}
        rows["container_metrics"] = rows["container_metrics"].drop("timestamp", "file_path")
        return {name: table.to_dicts() for name, table in rows.items()}

    def commits(self):
        return {name: len(list(self.path(name).glob("_delta_log/*.json"))) for name in TABLES}
