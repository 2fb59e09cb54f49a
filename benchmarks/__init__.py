"""glt-env beside its peers. Run `python -m benchmarks` with the `bench` extra installed."""
