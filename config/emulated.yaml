# Every emulated model, with the experiments that matter for it. Needs root on Linux.
# `drivelab validate` then checks the verdicts against emulated-truth.csv.

scale: quick
report: {title: Emulated drives}

# Overrides for every drive that runs the experiment. These drives are small and slow.
experiments:
  rated: {span: 8MiB, pass_time: 400ms, rounds: 3, lead_in: 1s}
  sync: {etcd_time: 2s, span: 4MiB, workers: [1, 2, 4], pass_time: 400ms}
  patterns: {span: 8MiB, random_time: 400ms, sequential_time: 400ms, sweep: [50], lead_in: 1s}
  copy: {size: 8MiB, rounds: 4}
  encryption:
    {span: 14MiB, write_limit: 14MiB, random_time: 500ms, sequential_time: 3s, rounds: 3, wear_rounds: 3}
  trim-filesystem: {depth: 8, time: 200ms, fills: 1, blocks: [4KiB]}
  hybrid:
    pass_time: 1500ms
    write_limit: null
    rest: 1s
    settle: 2500ms
    photos: 80
    photo: 256KiB
    application: 16MiB
    launch_reads: 250
    repeats: 3

drives:
  - name: ideal
    emulated: ideal
    spec: {rated_read_mb_s: 16, rated_write_mb_s: 12}
    experiments:
      rated:
      sync:
      patterns:
      copy:
      encryption:
      consistency: {time: 8s, amplification_time: 1s}
      trim-scan: {wear_time: 2s}
      trim-filesystem: {random_write_time: 4s}
      road:
      hybrid: {parts: [fill, random, buffer], passes: 2, pass_time: 3s}
      sustained: {time: 10s, rests: [1s], probe_time: 1s, log_interval: 100ms}
      my-test: {job: config/own-job.fio, sweep: {bs: [4k, 64k], iodepth: [1, 8]}}

  - name: plain
    emulated: plain
    spec: {rated_read_mb_s: 20, rated_write_mb_s: 16}
    experiments:
      rated:
      sync:
      patterns:
      consistency: {spare_percents: [25, 50]}
      trim-scan:
      trim-filesystem: {random_write_time: 3s, blocks: [4KiB, 8KiB]}
      depth: {span: 8MiB, time: 800ms}
      pts: {step_time: 800ms, saturation_time: 15s}

  - name: compressing
    emulated: compressing
    experiments:
      patterns:
      copy:
      encryption: {wear_rounds: 6}

  - name: bursty
    emulated: bursty
    experiments:
      consistency: {time: 36s, amplification_time: 5s}

  - name: no-trim
    emulated: no-trim
    experiments:
      trim-scan:
      trim-filesystem: {random_write_time: 8s}

  - name: slc-cache
    emulated: slc-cache
    experiments:
      sustained:
        {size: 40MiB, time: 10s, rests: [1s, 2s, 5s], probe_time: 2500ms, log_interval: 50ms}

  - name: throttling
    emulated: throttling
    experiments:
      road:
      sustained: {size: 72MiB, time: 20s, rests: [3s, 8s], probe_time: 5s, log_interval: 200ms}

  - name: hybrid
    emulated: hybrid
    members_alone: {fast: hybrid-fast, slow: hybrid-slow}
    experiments: [hybrid]

  - name: hybrid-fast
    emulated: hybrid-fast
    experiments:
      hybrid: {parts: [fill, random, export, launch]}

  - name: hybrid-slow
    emulated: hybrid-slow
    experiments:
      hybrid: {parts: [fill, random, export, launch]}
