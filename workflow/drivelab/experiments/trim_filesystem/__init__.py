"""A filesystem with TRIM off and on, after the MacBook Pro TRIM test."""
