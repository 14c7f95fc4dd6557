"""How a node proves who it is and what it holds."""
