"""What the tests and the benchmark both need."""
