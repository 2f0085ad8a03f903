"""What the Snakefile calls, and the commands that its rules run."""
