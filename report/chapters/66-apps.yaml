tests:
  apps: Real programs

exhibits:
  apps-speed:
    title: Data rate of real programs
    caption: All that was read and written, over the time that it took, flushes included.
  apps-latency:
    title: Latency of real programs
    caption: Of reads and writes together, without flushes.
