"""A whole drive: the guards, erasing it, and our own filesystem on it."""
