"""Turns a drive into a reproducible review."""
