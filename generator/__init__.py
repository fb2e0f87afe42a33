"""Catalogs, arrival processes and query texts. Seeded and pure: no Spark, no cluster."""
