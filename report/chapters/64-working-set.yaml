tests:
  working-set: Working set

exhibits:
  working-set-speed:
    title: Random reads over a growing span
    caption: A line that falls shows a map, or a cache, that no longer covers the span.
