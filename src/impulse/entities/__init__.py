"""What a report can hold: events, aggregations and calculated channels.

## What all entities share

An *event* says when something happened, an *aggregation* turns signals into numbers, and a *calculated channel* stores
a derived signal. Each of these *entities* is evaluated for every container; where its channel is missing, a signal is
empty. A wrong argument raises `ValueError` or `TypeError` in the constructor. Each argument can be read back as an
attribute, as in `histogram.bins`.

- Each occurrence of an event is an *instance*, and a row of `event_instance_fact`. An event's `desc`, `attributes` and
  `required_channels` are stored, and change no result.
- An aggregation goes on a `Page`. With an `event`, which must be in the report, it sees only that event's instances.
  With none, or with a `ContainerEvent`, it sees each signal whole.
- Names of channels and units are labels for display, except for a duration histogram's `values_unit`.

A run does not change its entities, so several reports can share one, also on several threads. Each writes its own id,
page number and units. The entity's own `report_id`, `page_number` and `as_dict()` are those of the report and the page
that it was last added to.
"""
