"""Speed and latency against queue depth, block size, workers and mix."""
