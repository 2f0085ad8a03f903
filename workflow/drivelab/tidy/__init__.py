"""From raw data to tables. docs/data-format.md lists their columns."""
