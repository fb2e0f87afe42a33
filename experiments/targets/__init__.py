"""Where a job set runs."""
