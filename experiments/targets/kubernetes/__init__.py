"""The kubernetes target: Pulumi applies a job set, and its results are fetched through the API server."""
