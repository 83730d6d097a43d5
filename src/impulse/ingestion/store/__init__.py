"""Which files are new, and writing them into silver."""
