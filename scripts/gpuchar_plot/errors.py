"""The error that the command reports."""


class InputError(Exception):
    """A fault in what the user gave; the message names it."""
