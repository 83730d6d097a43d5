"""Aggregations that pass or fail."""
