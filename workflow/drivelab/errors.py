"""The one kind of error that users are meant to see."""


class DrivelabError(Exception):
    """Its text names the cause and the remedy, and is shown without a traceback."""
