tests:
  depth: Queue depth

exhibits:
  depth-queue:
    title: Speed against queue depth
    caption: Speed climbs until the drive is fully busy. After that, only latency does.
  depth-load:
    title: Latency against achieved IOPS
    caption: >-
      Each point is a queue depth. Where a line turns upwards, more requests only wait longer.
  depth-blocks:
    title: Speed against block size
    caption: Small blocks are limited by requests a second, and large ones by bandwidth.
  depth-workers:
    title: Speed against workers
    caption: Each worker has its own queue, so more workers mean more requests at once.
  depth-mix:
    title: Speed against the share of reads
    caption: Reads and writes count together. A sag would mean that they hinder each other.
  depth-tail:
    title: Tail latency
    caption: >-
      The share of requests that took longer than each time: 1% is the 99th percentile. A curve ends
      where fewer than ten slower requests remain.
