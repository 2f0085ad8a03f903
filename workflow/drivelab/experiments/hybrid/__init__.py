"""Volumes with a fast and a slow tier, after the Fusion Drive review."""
