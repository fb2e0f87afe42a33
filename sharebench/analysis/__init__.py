"""Verdicts, statistics and the report. All are functions of the sweep folder alone."""
