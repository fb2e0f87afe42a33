"""Spark's standalone cluster on this machine, with each worker pinned to cores of its own."""
