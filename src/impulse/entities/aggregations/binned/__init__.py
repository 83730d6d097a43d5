"""Aggregations with a number per bin."""
