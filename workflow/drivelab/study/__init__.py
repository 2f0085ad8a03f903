"""Tidy results in memory: what findings, exhibits and notebooks all start from."""
