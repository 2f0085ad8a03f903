"""A project as one archive, from which anyone can make its report again."""
