"""One command at a time in a results folder."""

import fcntl
from pathlib import Path
from typing import IO

from icaneuro.errors import InputError
from icaneuro.stages.manifest import STATE


def lock(output: Path) -> IO[bytes]:
    """The folder is ours until the file is closed. The system closes it if we are killed."""
    try:
        (output / STATE).mkdir(parents=True, exist_ok=True)
        file = (output / STATE / "lock").open("ab")
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(
            f"{output}: cannot be used as the output folder ({error.strerror}). "
            "Choose a folder that you may write in."
        ) from None
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise InputError(
            f"{output}: another icaneuro command is already running in this folder. "
            "Wait for it to end, or choose another output folder."
        ) from None
    return file
