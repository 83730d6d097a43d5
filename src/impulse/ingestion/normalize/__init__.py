"""The rules for times, names and values that hold for every format."""
