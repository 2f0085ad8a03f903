# Every key is explained in config/README.md.

scale: quick # smoke | quick (minutes) | review (the articles' own sizes and times: hours)
# run: before-update # a new name measures afresh; by default, the scale's name
# experiments: [patterns, road] # by default, all but pts

drives:
  - name: this-disk
    label: This disk
    folder: scratch # harmless: only a subfolder of our own is touched

  # - name: spare
  #   device: /dev/disk/by-id/... # ERASES the drive: read docs/whole-drive.md first
  #   destroy: ... # the identity that `drivelab drives` prints

  # - {name: demo, emulated: compressing}
  # - {name: last-year, imported: old-results/}
