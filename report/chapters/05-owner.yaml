tests:
  rated: CrystalDiskMark's tests
  sync: Synced writes

exhibits:
  rated-speeds:
    title: Speeds, in CrystalDiskMark's tests
    caption: Sequential tests move through a file in order, and random ones jump about in it.
  rated-figures:
    title: The same tests in IOPS and latency
    caption: >-
      In CrystalDiskMark's names, SEQ is sequential and RND random, followed by the block size; Q is
      the queue depth and T the number of workers. That program prints the best pass, and latency is
      the time that one request takes.
  rated-against-rating:
    title: Against the rating and the link
    caption: >-
      Each rating stands beside the fastest test with a deep queue, which is how makers measure. A
      figure is as rated if it reaches 90% of the rating and its whole interval 80%. It falls short
      if none of the interval reaches 90%.
  rated-health:
    title: What the drive says of itself
    caption: A drive can fail without warning, whatever it says.
  rated-context:
    title: Beside published drives of its class
    caption: >-
      Each figure stands beside others of its kind, for the same block size and queue depth. They
      are a few people's results and no survey: their machines and test lengths differ, and most of
      their writes had no flush.
  sync-etcd:
    title: etcd's test
    caption: >-
      The database etcd writes 2,300 bytes at a time, and asks that 99 syncs in 100 take under 10
      ms.
  sync-workers:
    title: Ceph's test, with more and more workers
    caption: >-
      The storage system Ceph syncs from several workers. A drive that gains from more of them
      serves several syncs at once.
  sync-context:
    title: Synced writes, beside published drives of its class
    caption: >-
      Other people ran the same test for 20 s on their own machines. In a folder, the filesystem's
      work counts too.
