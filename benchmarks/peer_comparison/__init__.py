"""Times btd and its peers to a target error. Run it through benchmarks/peers."""
