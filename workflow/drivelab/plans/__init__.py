"""Plans are data: conditions, each a list of steps."""
