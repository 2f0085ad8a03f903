"""Carries plans out on drives, and fills the raw store."""
