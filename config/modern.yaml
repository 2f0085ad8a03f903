# What today's reviews measure. `drivelab plan` gives the time, the space and the wear beforehand.
scale: thorough # past the write cache, and far enough to tell whether there is DRAM; or quick
experiments:
  - rated
  - sustained
  - depth: {rounds: 3} # after a plain thorough run, which has one round, add `redo: [depth]`
  - sync
  - load
  - working-set
  - apps # or with a trace of your own: `apps: {traces: [install, build, database, my.iolog]}`
report: {subject: under-review}

drives:
  - name: under-review
    label: The drive under review
    folder: scratch # a folder on it; only a subfolder of our own is touched
    # spec: {rated_read_mb_s: 7000, rated_write_mb_s: 5000}

  # - {name: rival, folder: /mnt/rival}
