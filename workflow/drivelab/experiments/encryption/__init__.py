"""Encryption, wear and recovery, after the 2012 MacBook Air review."""
