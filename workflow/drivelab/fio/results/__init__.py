"""fio's results: JSON, terse and human-readable."""
