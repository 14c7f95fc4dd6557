"""What a Kubernetes cluster says of its nodes and queues."""
