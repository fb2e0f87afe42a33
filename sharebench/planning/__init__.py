"""From settings and workloads to checked job sets, for the CLI and for plain Pulumi alike."""
