"""The programs of the pods on Kubernetes. Each runs as `python -m sharebench.app.pods.<name>`."""
