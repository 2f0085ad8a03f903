"""The manual's tasks and a seeded sweep of settings, through the commands that a user types."""
