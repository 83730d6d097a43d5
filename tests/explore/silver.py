"""Small fleets to look at."""

import impulse

SECOND = 10**9
NOON = 1_709_294_400 * SECOND  # 2024-03-01 12:00 UTC


def look(fleet, **options):
    return impulse.open("fleet.silver", spark=fleet.spark, warehouse=fleet.warehouse, **options)


def record(fleet, container_id, file_name, units=None, **channels):
    """Store a recording that starts at noon. Each value lasts a second, and None is a gap."""
    samples = {
        name: [(NOON + at * SECOND, NOON + (at + 1) * SECOND, one) for at, one in enumerate(values) if one is not None]
        for name, values in channels.items()
    }
    fleet.record(container_id, {"file_name": file_name, "time_unit": "ns"}, units, **samples)


def foreign(fleet, samples, **metrics):
    """Store the container "x" with the channel "v", as another program might: in tags, with no unit of time."""
    key = {"container_id": "x", "channel_id": 1}
    fleet.write("container_metrics", [{"container_id": "x", **metrics}])
    fleet.write("container_tags", {"container_id": "x", "key": "car", "value": ["van", "red"]})
    fleet.write("channel_metrics", [key])
    fleet.write("channel_tags", [key | {"key": "channel_name", "value": "v"}, key | {"key": "unit", "value": "V"}])
    fleet.write("channels", [key | dict(zip(("tstart", "tend", "value"), row, strict=True)) for row in samples])
