"""A package, so that its cluster stops before the tests that need idle cores."""
