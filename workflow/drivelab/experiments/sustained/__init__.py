"""A long sequential write: the cache, throttling, and recovery at rest."""
