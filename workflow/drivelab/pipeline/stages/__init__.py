"""One module a rule. Its `main` gets the command line's options."""
