"""What users are told when something is wrong."""

import sys


class DrivelabError(Exception):
    """Its text names the cause and the remedy, and is shown without a traceback."""


def say(message: object) -> None:
    """Files' own text is quoted, so keep it from steering the terminal."""
    text = "".join(char if char.isprintable() else "?" for char in str(message))
    print(f"drivelab: {text}", file=sys.stderr)
