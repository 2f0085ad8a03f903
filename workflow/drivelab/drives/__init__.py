"""What a target is and can do: identity, guards, erase, TRIM and health."""
