"""Other people's files and tables, and the experiments to which their jobs belong."""
