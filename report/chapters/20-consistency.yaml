tests:
  consistency: Consistency

exhibits:
  consistency-together:
    title: Random writes without a break
    caption: >-
      Each drive has its default spare area. Averaging hides brief stalls here, and each drive's own
      chart shows them.
  neutron-full-log:
    title: >-
      Consistency: the whole run
    caption: >-
      Each dot is one interval, and the tighter they lie the better. The axis is logarithmic.
  neutron-steady-log:
    title: >-
      Consistency: the article's window
    caption: >-
      From 1,400 s to 2,000 s, or the last 30% of a shorter run. A large drive may not be steady
      yet. The logarithmic axis shows how deep the dips go.
    article: >-
      The Neutron XT often fell to about {neutron-low} IOPS, and could reach {neutron-high} a second
      later.
  neutron-steady-linear:
    title: >-
      Consistency: the same window, on a linear axis
    caption: The same dots, where differences among the fast ones are easier to see.
    article: More spare area made the fast bursts commoner, but gave no steady line.
  consistency-table:
    title: How even is it?
    caption: >-
      Over the last 400 s, or the last half of a short run. The score is AnandTech's: mean over
      standard deviation, so higher is steadier. Shorter intervals lower it; compare only like with
      like.
  consistency-spare-speed:
    title: What spare area buys
    caption: Each point is one run of random writes, after an erase.
  consistency-spare-amplification:
    title: What spare area saves
    caption: >-
      Bytes written to flash for each byte sent, by the drive's own count. It is taken over further
      writes after each run, so the fresh start is left out.

claims:
  spare-area-helps:
    statement: More spare area raises steady-state IOPS
    effect: With more spare area, it runs at {} times its usual speed.
    holds: Leaving space empty makes it faster under constant writes.
    fails: Leaving space empty does not make it faster under constant writes.
