tests:
  patterns: Kinds of data
  copy: Copying a file
  encryption: Encryption and wear

exhibits:
  air-drives:
    title: The drives
    caption: As each drive reports itself, or as its owner describes it. A dash is unknown.
    article: >-
      The same laptop came with either drive, and the model name told them apart: TS for the
      controller that compresses, SM for the one that does not.
  air-write-path:
    title: How flash is written and recycled
    caption: >-
      Flash is written by the page, but erased only by the block, so no page can be changed in
      place. A real block has hundreds of pages.
  air-amplification:
    title: How a small write becomes a large one
    caption: >-
      To make room, the drive recycles its emptiest block, and must first copy whatever in it is
      still live. The less spare area, the more there is to copy for each new page.
  air-amplification-curve:
    title: Write amplification against spare area
    caption: >-
      A full drive under uniform random writes, by the formulae of Desnoyers and of Xiang and
      Kurkoski, and by simulation with 64 pages a block.
    article: >-
      About {air-keep-free}% of a drive should be kept free. The article's own curve, from IBM
      Zurich, is lost.
  air-random-read:
    title: Random read
    article: The kind of data hardly mattered to reads.
  air-random-write:
    title: Random write
    article: >-
      A short test did not slow on the SandForce drive with incompressible data, though a long one
      was expected to.
  air-sequential-read:
    title: Sequential read
    article: Both drives could reach the advertised {air-advertised} MB/s.
  air-sequential-write:
    title: Sequential write
    article: >-
      The SandForce drive reached {air-advertised} MB/s with repeating data, and lost more than half
      of that with incompressible data.
  patterns-sweep:
    title: From incompressible to repeating data
    caption: A drive that compresses climbs to the right.
  air-copy:
    title: Copying a large file
    caption: >-
      A rate is the size over the mean time. A copy says little about the drive unless its source is
      clearly faster.
    article: >-
      A film, copied from two striped SSDs, ran at about the speed of the incompressible test. It
      took nearly twice as long on the drive that compresses.
  air-encrypted-random:
    title: Random write and encryption
    caption: >-
      What incompressible data loses under encryption is the cipher's cost. What repeating data
      loses beyond that is the compression.
    article: >-
      FileVault slowed the SandForce drive, for which small writes had been easy to compress.
  air-encrypted-sequential:
    title: Sequential write and encryption
    article: >-
      Under FileVault all data looked incompressible to the SandForce drive. The advice was to avoid
      that drive if you encrypt.
  air-repeated-random:
    title: Random writes, back to back
    caption: Each pass follows the last without a rest.
    article: >-
      Under FileVault the SandForce drive slowed as the test was repeated, and was expected to keep
      slowing.
  air-recovery:
    title: Sequential writes after wear
    caption: The random passes ran between the first point and the second.
    article: The SandForce drive needed several passes to get back to about {air-recovered} MB/s.

claims:
  incompressible-slower:
    statement: Incompressible data slows sequential writes
    effect: Repeating data is written at {} times the speed of incompressible data.
    holds: Incompressible data slows its writes.
    fails: It writes incompressible data about as fast as repeating data.
  copy-matches-synthetic:
    statement: A real copy runs at the synthetic speed
    effect: The copy runs at {} times the speed of the synthetic test.
    holds: It copies a real file about as fast as the synthetic test predicts.
    fails: The synthetic test does not predict how fast it copies a real file.
  encryption-defeats-compression:
    statement: Encryption takes away the advantage of compressible data
    effect: The advantage of repeating data is {} times as large without encryption as with it.
    holds: Encryption takes away its advantage with compressible data.
    fails: It loses no advantage with compressible data to encryption.
  random-writes-degrade:
    statement: Repeated random writes get slower
    effect: The first pass runs at {} times the speed of the last.
    holds: Repeated random writes slow it down.
    fails: Repeated random writes do not slow it down.
  sequential-writes-restore:
    statement: Sequential passes bring speed back
    effect: The last pass runs at {} times the speed of the first.
    holds: Sequential writes bring speed back after wear.
    fails: Sequential writes do not bring speed back after wear.
