"""Runs fio and reads its output."""
