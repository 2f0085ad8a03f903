# Every key is explained in config/README.md.

scale: quick # smoke | quick (minutes) | thorough (an hour) | review (the articles' sizes: hours)
# run: before-update # a new name measures afresh; by default, the scale's name
# experiments: [rated, sync] # the default depends on the scale: see config/README.md

drives:
  - name: this-disk
    label: This disk
    folder: scratch # harmless: only a subfolder of our own is touched
    # spec: {rated_read_mb_s: 7000, rated_write_mb_s: 5000} # from the box, to be compared with

  # - name: spare
  #   device: /dev/disk/by-id/... # ERASES the drive: read docs/whole-drive.md first
  #   destroy: ... # the identity that `drivelab drives` prints

  # - {name: demo, emulated: compressing}
  # - {name: last-year, imported: old-results/}
