tests:
  road: The road test

exhibits:
  road-read-fit:
    title: Read time against size
    caption: Each dot is a file, and a shallower line is faster.
    article: Both M1 Macs read at {road-read} MB/s.
  road-write-fit:
    title: Write time against size
    caption: Each dot is a file, and a shallower line is faster.
    article: >-
      Both M1 Macs wrote at {road-write} MB/s. One write on the Mac mini took over {road-outlier} s:
      enough to tilt least squares.
  road-speed-by-size:
    title: Speed against file size
    caption: Small files are slower wherever opening and flushing take a fixed time.
    article: >-
      Write speed was level on the MacBook Pro, and sank a little with size on the Mac mini.
  road-speed-by-time:
    title: Write speed over time
    caption: >-
      Each dot is a file. A fall in speed is looked for after allowing for each file's size.
    article: The MacBook Pro kept its speed; the Mac mini slowed after about {road-fall-off} s.
  road-rates:
    title: Read and write rates
    caption: >-
      A rate comes from the slope of time against size, for the files after any fall in speed. On a
      capped volume it is data over time.
  road-estimators:
    title: Five estimators compared
    caption: >-
      The rate is Theil-Sen's. It and the next two are slopes, so they leave out each file's fixed
      cost. The last two average the files' speeds, and include it.
  road-outliers:
    title: Outliers
    caption: >-
      Deviations count a file's distance from the line, in units of the usual scatter among files of
      its size.

claims:
  time-linear-in-size:
    statement: File time is a straight line in size
    effect: Each further MB is written {} times as fast in large files as in small ones.
    holds: The time that it takes to write a file grows evenly with the file's size.
    fails: The time that it takes to write a file does not grow evenly with the file's size.
  speed-holds-over-time:
    statement: Write speed does not fall off
    effect: Late writes run at {} times the speed of early ones.
    holds: It keeps its speed through a long write.
    fails: It loses speed during a long write.
