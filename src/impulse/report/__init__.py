"""Entities, and the run that turns them into gold tables."""
