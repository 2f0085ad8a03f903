"""A user's own fio job, and the general chapter that it shares with imported results."""
