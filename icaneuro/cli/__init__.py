"""The `icaneuro` command."""

import sys

from icaneuro.cli import commands
from icaneuro.cli.parser import parse
from icaneuro.errors import IcaneuroError


def main(argv: list[str] | None = None) -> int:
    """Exit status: 0 done, 2 the input or the config is wrong, 1 anything else."""
    arguments = parse(sys.argv[1:] if argv is None else argv)

    from icaneuro.stages.failures import explain
    from icaneuro.stages.job import use_one_blas_thread

    use_one_blas_thread()
    try:
        getattr(commands, arguments.command)(arguments)
    except KeyboardInterrupt:
        print("Interrupted. The same command carries on from here.", file=sys.stderr)
        return 1
    except (IcaneuroError, OSError, MemoryError) as error:
        failure = explain(error)
        print(f"error: {failure}", file=sys.stderr)
        return failure.exit_status
    return 0
