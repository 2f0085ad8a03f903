tests:
  own-job: Other jobs

exhibits:
  general-results:
    title: Results
    caption: >-
      A job's workers are added up. The mean is of total latency, and the percentiles of completion
      latency. They leave out fsync. A dash is a figure that the results cannot give.
  general-options:
    title: Results against each option
    caption: Along a line only one option changes. Its values are evenly spaced.
  general-logs:
    title: Logs over time
    caption: Each log is searched for steps in its level, and for a steady state.
