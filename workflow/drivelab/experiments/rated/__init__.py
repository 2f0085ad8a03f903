"""The figures on the box, measured as CrystalDiskMark does."""
