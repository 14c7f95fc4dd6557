"""What nodes say and prove of themselves, and which of them jobs are therefore kept off."""
