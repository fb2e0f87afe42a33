"""Measure how several Spark applications should share a cluster."""
