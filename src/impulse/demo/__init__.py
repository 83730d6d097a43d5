"""A simulated fleet and a report on it, for a first look."""
