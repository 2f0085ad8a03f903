"""Emulated SSDs with known behaviour."""
