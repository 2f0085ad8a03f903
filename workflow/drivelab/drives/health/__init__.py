"""A drive's SMART data, and the counters that are read while fio runs."""
