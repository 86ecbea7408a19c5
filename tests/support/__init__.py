"""What the tests and the demo share. tests/README.md shows how to use it."""
