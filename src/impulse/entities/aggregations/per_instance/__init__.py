"""Aggregations with numbers per container, or per instance of an event."""
