"""The tidy tables, their declared columns, and the rules for flags."""
