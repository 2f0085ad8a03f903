exhibits:
  changes-watched:
    title: The watched figures
    caption: For times and latencies the ratio is inverted, so that right is always better.
  changes-others:
    title: Other figures that changed
    caption: >-
      The worst come first. These are tested together, apart from the watched ones, and do not
      decide how `drivelab check` exits.
  changes-counts:
    title: All figures, by experiment
    caption: How many findings had each outcome. `results/changes.csv` has every one.
