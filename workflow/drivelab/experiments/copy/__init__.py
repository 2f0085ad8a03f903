"""A real file copy against the synthetic speed, after the 2012 MacBook Air review."""
