"""Steady-state tests after SNIA's Performance Test Specification."""
