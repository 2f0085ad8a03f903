"""Compressible against incompressible data, after the 2012 MacBook Air review."""
