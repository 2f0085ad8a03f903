tests:
  trim-scan: TRIM on a worn drive
  trim-filesystem: TRIM on a filesystem

exhibits:
  trim-free-space:
    title: What TRIM gives back
    caption: >-
      A drive whose files fill half its flash. Without TRIM it never learns what was deleted, and
      goes on keeping and copying it. Amplification is by formula, for uniform random writes over
      all that the drive keeps.
  neutron-trim:
    title: Speed across the drive
    caption: >-
      A worn drive can speed up as the scan itself clears its flash. Reads always follow writes,
      because trimmed space is answered without touching the flash.
    article: TRIM worked on the Neutron XT. The text gives no speeds.
  trim-drive-specs:
    title: Specifications
    caption: >-
      Ratings, and whatever cannot be detected, are as each drive's owner gave them. A dash is
      unknown.
  trim-system:
    title: The test machine
    caption: >-
      One row for each machine that measured. Our count of cores includes hardware threads, and our
      memory is what the system can use.
    article: The laptop started from a hard disk on USB, which left the SSD free for testing.
  trim-evidence:
    title: Was TRIM sent?
    caption: >-
      The kernel's count of discards for the device, beside what was deleted. The count shows that
      TRIM was sent, not that the drive acted on it. A folder's count includes other programs', and
      misses any sent later.
  trim-large-file:
    title: One large file
    caption: Writes include the flush.
    article: >-
      The largest gain was here, and it was small: reads on the used drive rose from
      {trim-large-read-off-used} to {trim-large-read-on-used} MB/s. No figure for writes survives.
  trim-small-blocks:
    title: Small blocks
    caption: If TRIM matters, the used drive's bars part while the new drive's stay level.
    article: >-
      The new 840 Pro read 4 KB blocks in order at {trim-small-read-off-new} MB/s without TRIM and
      {trim-small-read-on-new} MB/s with it. The other passes differed little.

claims:
  trim-restores:
    statement: TRIM returns a worn drive to fresh speed
    effect: After TRIM, it writes at {} times its fresh speed.
    holds: TRIM returns it to its fresh speed after wear.
    fails: TRIM does not return it to its fresh speed after wear.
  trim-helps-when-used:
    statement: TRIM matters more on a used drive than on a new one
    effect: The gain from TRIM is {} times as large when used as when new.
    holds: TRIM helps it once it has been used.
    fails: TRIM helps it no more when used than when new.
