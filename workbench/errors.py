"""The error that a user can act on."""


class WorkbenchError(Exception):
    """Bad input or usage. Its message names the file, the place and the cause."""
