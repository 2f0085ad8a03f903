"""One module a command: `configure` declares its arguments and `main` runs it."""
