tests:
  pts: SNIA's tests

exhibits:
  pts-steady:
    title: Was steady state reached?
    caption: >-
      Over five rounds, the tracked writes must keep their range within 20% of their mean, and their
      least-squares line must move by no more than 10% of it. The IOPS and latency tests track 4 KiB
      writes.
  pts-convergence:
    title: Convergence
    caption: Writes in every round. Rounds stop at the first five that meet the rule.
  pts-window:
    title: The measurement window
    caption: >-
      The last five rounds, from which the results come. The band is as tall as the largest range
      that the rule allows.
  pts-iops:
    title: IOPS by block size and mix
    caption: Random reads and writes a second, together, as the mean over the measurement window.
  pts-throughput:
    title: Sequential throughput
    caption: The mean over the measurement window.
  pts-latency:
    title: Latency at depth 1
    caption: In µs, over the measurement window.
  pts-saturation:
    title: Write saturation
    caption: >-
      Random writes without a break or any preconditioning. A new drive slows once it has to collect
      garbage to make room.
