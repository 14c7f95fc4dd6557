"""The back end for Kubernetes, with Kueue or Volcano."""
