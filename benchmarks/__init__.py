"""Speed and memory, as ratios to baselines from the same run. `python -m benchmarks --help` says how to run them."""
