"""Drives of real size and speed, in simulated time. docs/rehearsal.md says what they prove."""
