"""Failures that are explained to the user in one message, without a traceback."""


class IcaneuroError(Exception):
    """The analysis cannot go on. The message gives the cause and the remedy."""

    exit_status = 1


class InputError(IcaneuroError, ValueError):
    """An input or a setting is wrong. The message names the file, the cause and the remedy."""

    exit_status = 2


class RankError(InputError):
    """More components were asked for than the data have dimensions."""


class ConvergenceError(IcaneuroError, RuntimeError):
    """No ICA restart converged."""
