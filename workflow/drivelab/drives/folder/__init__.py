"""A folder on a drive that is in use, and what lies beneath it."""
