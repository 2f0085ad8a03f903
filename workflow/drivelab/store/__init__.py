"""The raw store: written once, never changed, and never owned by Snakemake."""
