"""Hot loops: arrays in, arrays out. A kernel knows nothing of tables, settings or series."""
