tests:
  load: Latency under load

exhibits:
  load-sustainable:
    title: The rate that can be sustained
    caption: >-
      The highest rate that was reached with 99% of reads under the limit, counting reads and
      writes.
  load-latency:
    title: Latency of reads against load
    caption: >-
      A line ends at the last rate that the drive kept up with. A percentile is drawn only where ten
      requests were slower.
  load-rates:
    title: Each rate that was tried
    caption: >-
      Where the drive served too few, or kept the queue full, it fell behind. Such a rate has no
      latency, since requests waited before fio could time them.
