"""`make test-aws`: an opt-in trial of settle in the caller's own AWS account."""
