"""How a job's log says that it ended, and any failure in words for the user."""

import errno

from icaneuro.errors import IcaneuroError

# A failed job's log ends with this, its exit status, and the message for the user.
FAILURE = "\nicaneuro failed with status "
SUCCESS = "icaneuro: the job is done"
FULL_DISK = "The disk is full, or a quota is reached. Make room, then run the same command again."
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
SHORT_WRITE = " requested and "  # all that NumPy says of a full disk


def explain(error: Exception) -> IcaneuroError:
    """Any failure as a message that gives the cause and the remedy."""
    if isinstance(error, IcaneuroError):
        return error
    if isinstance(error, MemoryError):
        return IcaneuroError(
            "Out of memory. Use fewer cores, a smaller mask or a machine with more memory; "
            "`icaneuro check` shows what is needed."
        )
    if isinstance(error, OSError) and (error.errno in NO_ROOM or SHORT_WRITE in str(error)):
        return IcaneuroError(FULL_DISK)
    if isinstance(error, OSError):
        return IcaneuroError(f"{error}. Check the path and its permissions, then run again.")
    return IcaneuroError(
        f"Unexpected {type(error).__name__}: {error}. This is a fault in icaneuro; "
        "please report it."
    )
