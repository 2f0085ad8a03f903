tests:
  sustained: Long writes

exhibits:
  sustained-together:
    title: A long write
    caption: Speed against the amount written, so that a fall shows the size of a cache.
  sustained-write:
    title: A long write, and what follows it
    caption: >-
      A fall that comes at one temperature points to heat, and one that ignores the temperature to a
      full cache.
  sustained-stages:
    title: The stages of the first write
    caption: A stage ends at an abrupt change of 15% or more, or where speed begins to swing.
  sustained-recovery:
    title: How much a rest brings back
    caption: The data written at the first, fast speed after each rest.
