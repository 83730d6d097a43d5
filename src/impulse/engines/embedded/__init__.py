"""The engine that needs no Java: Polars, delta-rs and a pool of threads."""
