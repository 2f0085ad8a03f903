"""The running program: its errors, locks, stops, shipped files and the tools that it calls."""
