"""Reading a Kubernetes cluster: what the components, the coordinator and the CLI all need."""
