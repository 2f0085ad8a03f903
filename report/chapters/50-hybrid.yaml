tests:
  hybrid: Hybrid drives

exhibits:
  fusion-options:
    title: What Apple offered
    caption: >-
      Storage upgrades for the desktops of 2012, in US dollars. The last two columns are our
      arithmetic: the extra cost over the whole capacity, and over the flash alone.
  fusion-spare-area:
    title: Spare area
    caption: The flash that a drive keeps from its host, as a share of all its flash.
    article: >-
      The SSD reported {fusion-exposed} GB, which leaves more spare area than most drives of its day
      had.
  fusion-fill:
    title: Filling the volume
    caption: >-
      A lasting drop shows where a slower tier takes over. An SSD's own write cache looks the same.
    article: >-
      The SSD took the first {fusion-hand-over} GB at {fusion-fast-speed} MB/s. The hard disk then
      began at {fusion-slow-speed-low} to {fusion-slow-speed-high} MB/s.
  fusion-full-span:
    title: Random writes over the whole span
    caption: >-
      Right after the fill, the volume holds nothing but the test's own data. The article called
      that empty.
    article: >-
      About {fusion-full-span} MB/s: most addresses lay on the hard disk, which set the pace.
  fusion-hot-span:
    title: Random writes to a hot span
    caption: >-
      Passes over the same small span, with a rest before each. A volume that promotes busy data
      gains from one to the next.
    article: >-
      The first pass ran at {fusion-hot-1-low} to {fusion-hot-1-high} MB/s and the second at
      {fusion-hot-2}. The third peaked at {fusion-hot-3-peak}, with a minimum of
      {fusion-hot-3-minimum}. At 80% full, these speeds never came back.
  fusion-members:
    title: What each member does
    caption: >-
      Reads and writes on each member, from its own counters. The test sends nothing while it rests,
      so traffic on both members then is data changing tier.
    article: >-
      Data began to move as soon as the writes stopped. At 80% full, the hard disk took about
      {fusion-access-ratio} random writes for each of the SSD's.
  fusion-granularity:
    title: The size of a migration
    caption: >-
      The slow member's bytes over its requests, in rests when data changed tier. Promotion moves
      data to the fast member, and demotion away from it.
    article: Data moved in blocks of {fusion-migration} KB, not as whole files.
  fusion-write-buffer:
    title: The write buffer
    caption: >-
      A large new file is written, and then a second one without a rest. What goes fast is the room
      that a fast tier keeps free.
    article: >-
      The SSD kept about {fusion-buffer} GB free for new data. Without a rest, that fell below
      {fusion-buffer-unrested} GB.
  fusion-copy:
    title: Copying a large file within the volume
    caption: >-
      The first fifth of one source was read often beforehand. On a hybrid, speed changes as the
      source or the target changes tier.
    article: >-
      A video was copied from SSD to SSD, then from hard disk to SSD, and once about {fusion-buffer}
      GB were done, from hard disk to hard disk. One that had never been read lay wholly on the hard
      disk.
  fusion-export:
    title: Exporting photos
    caption: Each photo is read, and written again as a new file.
    article: >-
      The buffer filled at photo {fusion-buffer-photo} of {fusion-photos}, and the time fell nearly
      half-way between the hard disk's and the SSD's.
  fusion-launch:
    title: Launching an application
    caption: A launch is replayed as scattered reads of a newly installed application.
    article: >-
      Photoshop, lying partly on each member, launched about {fusion-launch-gain}% faster than from
      the hard disk alone. The SSD took less than half of the hard disk's time.
  fusion-choice:
    title: Which to buy
    caption: >-
      The machines that offered a choice. The picks follow the article's prose, since the bold type
      that marked them is lost. A dash was not on offer.
    article: >-
      A plain SSD was preferred where one cost little more, and the Fusion Drive where the SSD was
      very dear or not on offer.

claims:
  fast-tier-first:
    statement: A fill runs fast, then drops to a slower tier
    effect: Before its steepest drop, the fill runs at {} times the speed after it.
    holds: It takes new data into a fast tier first, and slows once that is full.
    fails: It shows no fast tier for new data.
  hot-data-promoted:
    statement: A hot span gets faster with each pass
    effect: The last pass runs at {} times the speed of the first.
    holds: Data that is written often gets faster on it.
    fails: Data that is written often gets no faster on it.
  hybrid-half-way:
    statement: A hybrid lands about half-way between its members
    effect: On a scale from its fast member (0) to its slow one (1), its time lies at {}.
    holds: In everyday tasks it lands about half-way between its members.
    fails: In everyday tasks it does not land half-way between its members.
