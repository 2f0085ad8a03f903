# Renders the recorded example: no measuring, root or FUSE.
stored: data/example
report: {title: "Example review: ten emulated drives and a virtual disk"}

drives:
  - {name: this-disk, label: Virtual disk, folder: scratch}
  - {name: ideal, emulated: ideal, spec: {rated_read_mb_s: 16, rated_write_mb_s: 12}}
  - {name: plain, emulated: plain, spec: {rated_read_mb_s: 20, rated_write_mb_s: 16}}
  - {name: compressing, emulated: compressing}
  - {name: bursty, emulated: bursty}
  - {name: no-trim, emulated: no-trim}
  - {name: slc-cache, emulated: slc-cache}
  - {name: throttling, emulated: throttling}
  - {name: hybrid, emulated: hybrid, members_alone: {fast: hybrid-fast, slow: hybrid-slow}}
  - {name: hybrid-fast, emulated: hybrid-fast}
  - {name: hybrid-slow, emulated: hybrid-slow}
