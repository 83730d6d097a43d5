"""What a report can hold: events, aggregations and calculated channels."""
