"""Speed and memory, measured beside a peer in the same run. Run one with `python -m benchmarks.NAME`."""
