"""Whole files of many sizes, after the Stibium road test."""
