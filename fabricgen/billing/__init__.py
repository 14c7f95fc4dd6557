"""Bills the use of a period to those who used it."""
