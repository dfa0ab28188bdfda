"""What to tell the user at the end: a short summary, or one message about what failed."""

import shutil

from icaneuro.errors import IcaneuroError, InputError
from icaneuro.io import names
from icaneuro.stages.failures import FAILURE, FULL_DISK, SUCCESS
from icaneuro.stages.plan import DIFFERENCES, Job, Plan

SHOWN = 10
NO_ROOM_BYTES = 1 << 20


def summary(plan: Plan, worked: bool) -> str:
    lines = [] if worked else ["Nothing to do: the results are up to date."]
    for name in plan.results[:SHOWN]:
        lines += describe(plan, name)
    if len(plan.results) > SHOWN:
        lines.append(f"... and {len(plan.results) - SHOWN} more, which the report lists.")
    differences = plan.work / plan.jobs[-1].output / DIFFERENCES
    if worked and differences.exists():
        found = differences.read_text(encoding="utf-8").splitlines()
        lines.append(f"This differs from the analysis in the earlier {names.PROVENANCE}:")
        lines += [f"  {difference}" for difference in shortened(found)]
    return "\n".join([*lines, f"Report: {plan.output / names.REPORT}"])


def describe(plan: Plan, name: str) -> list[str]:
    from icaneuro.io.results import read_metrics, read_summary

    result = read_summary(plan.output, name)
    if result.kind == "projection":
        headline = f"{result.order} maps projected"
    elif result.order == 0:
        headline = "order 0, as nothing rises above the noise"
    else:
        reliable = list(read_metrics(plan.output, name)["verdict"]).count("reliable")
        headline = (
            f"order {result.order}, {reliable} reliable component{'s' * (reliable != 1)}, "
            f"{result.converged_restarts} of {result.restarts} restarts converged"
        )
    return [f"{name}: {headline}", *(f"  {warning}" for warning in result.warnings)]


def shortened(lines: list[str]) -> list[str]:
    rest = [f"... and {len(lines) - SHOWN} more"] if len(lines) > SHOWN else []
    return lines[:SHOWN] + rest


def failure(plan: Plan) -> IcaneuroError | None:
    """One error for all the jobs that started and left no output."""
    failed = [job for job in plan.jobs if has_failed(plan, job)]
    if not failed:
        return IcaneuroError(FULL_DISK) if disk_is_full(plan) else None
    statuses, messages = zip(*(read_failure(plan, job) for job in failed), strict=True)
    if any(FULL_DISK in message for message in messages):
        return IcaneuroError(f"{plan.output}: {FULL_DISK}")
    lines = shortened(list(dict.fromkeys(messages)))
    if any(job.rule == failed[0].rule and plan.has_run(job) for job in plan.jobs):
        lines.append(
            "The other runs' work is done and kept. Mend the cause, or leave the run out with "
            "the setting `exclude`, then run the command again."
        )
    kind = InputError if set(statuses) == {InputError.exit_status} else IcaneuroError
    return kind("\n".join(lines))


def has_failed(plan: Plan, job: Job) -> bool:
    log = plan.work / job.log
    if plan.has_run(job) or not log.exists():
        return False
    # When a job fails on a cluster, the others in its allocation get empty logs or lose outputs.
    text = log.read_text(errors="replace")
    return bool(text) and SUCCESS not in text


def read_failure(plan: Plan, job: Job) -> tuple[int, str]:
    log = plan.work / job.log
    _, marked, ending = log.read_text(errors="replace").rpartition(FAILURE)
    status, _, message = ending.strip().partition("\n")
    if not (marked and message):
        status, message = "1", FULL_DISK if disk_is_full(plan) else (
            "The job was killed. If not by you, it lacked memory or, on a cluster, time. "
            "Run the same command again, with fewer cores or larger requests."
        )  # fmt: skip
    if int(status) == InputError.exit_status:
        return int(status), f"{job.title}: {message}"
    return int(status), f"{job.title}: {message}\n  The log of `{job.rule}`: {log}"


def disk_is_full(plan: Plan) -> bool:
    return shutil.disk_usage(plan.output).free < NO_ROOM_BYTES
