"""The user's settings: their model, and how they are read and checked."""
