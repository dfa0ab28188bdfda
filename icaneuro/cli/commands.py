"""What each command does. Imports wait until they are needed, so that `--help` is quick."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from icaneuro.cli.parser import SETTING
from icaneuro.cli.stats import describe_findings, describe_plan
from icaneuro.cli.train import train as train
from icaneuro.errors import InputError
from icaneuro.io.files import atomic
from icaneuro.runner import bundle
from icaneuro.runner.command import run_workflow, uses_cluster

if TYPE_CHECKING:
    from icaneuro.runner.study import Study


def run(arguments: Namespace) -> None:
    analyse(arguments, {})


def check(arguments: Namespace) -> None:
    from icaneuro.cli.printing import describe_study
    from icaneuro.config.resolved import read_config
    from icaneuro.steps.check import check

    config = read_config(arguments.config, analysis_settings(arguments))
    if config.simulate:
        print(f"The settings are valid. They simulate {config.simulate.runs} run(s) to analyse.")
    else:
        print(describe_study(check(config)))


def init(arguments: Namespace) -> None:
    from icaneuro.config.manual import commented_yaml

    refuse_existing([arguments.file], "Give another name")
    with atomic(arguments.file) as temporary:
        temporary.write_text(commented_yaml(), encoding="utf-8")
    print(f"Wrote {arguments.file}. Set `inputs` in it, then: icaneuro run --config FILE")


def simulate(arguments: Namespace) -> None:
    from icaneuro.config.files import load_config
    from icaneuro.config.model import Simulation
    from icaneuro.runner.simulated import write_simulation

    simulation = load_config(None, settings(arguments)).simulate or Simulation()
    cores = arguments.cores or os.cpu_count() or 1
    write_simulation(arguments.folder.absolute(), simulation, cores)
    print(f"Wrote {simulation.runs} run(s) to {arguments.folder}, the truth to sourcedata/truth.")


def compare(arguments: Namespace) -> None:
    from icaneuro.cli.printing import describe_comparison
    from icaneuro.core.parallel import using_cores
    from icaneuro.io.tables import write_table
    from icaneuro.steps.compare import compare

    if arguments.out:
        table, figure = arguments.out / "comparison.tsv", arguments.out / "comparison.png"
        refuse_existing([table, figure], "Choose another folder with --out")
    with using_cores(os.cpu_count() or 1):
        comparison = compare(arguments.first, arguments.second)
    print(describe_comparison(comparison.table))
    if arguments.out:
        from icaneuro.report.figures import comparison_figure

        write_table(table, comparison.table)
        comparison_figure(comparison.r, comparison.row_names, comparison.column_names, figure)
        print(f"Wrote {table} and {figure}.")


def denoise(arguments: Namespace) -> None:
    def plan(cores: int) -> Study:
        from icaneuro.runner.follow_ups import plan_denoising

        return plan_denoising(arguments.results, settings(arguments), cores)

    start_workflow(arguments, plan)


def stats(arguments: Namespace) -> None:
    def plan(cores: int) -> Study:
        from icaneuro.runner.follow_ups import plan_statistics

        return plan_statistics(arguments.results, settings(arguments), is_local(arguments))

    start_workflow(arguments, plan)


def is_local(arguments: Namespace) -> bool:
    return not (arguments.profile or uses_cluster(arguments.snakemake))


def bids_app(arguments: Namespace) -> None:
    is_group = arguments.level == "group"
    analyse(arguments, {"analysis": "group" if is_group else "runs"}, shared=not is_group)


def analyse(arguments: Namespace, fixed: dict[str, Any], shared: bool = False) -> None:
    def plan(cores: int) -> Study:
        from icaneuro.config.resolved import read_config
        from icaneuro.runner.planning import plan_analysis
        from icaneuro.runner.simulated import simulate_inputs

        config = read_config(arguments.config, analysis_settings(arguments) | fixed)
        simulate_inputs(config, cores)
        return plan_analysis(config, arguments.config, is_local(arguments))

    start_workflow(arguments, plan, shared)


def start_workflow(
    arguments: Namespace, plan: Callable[[int], Study], shared: bool = False
) -> None:
    options = arguments.snakemake
    if profile := arguments.profile:
        folder = bundle.PROFILES / profile if profile == "slurm" else Path(profile)
        options = [f"--profile={folder.absolute() if folder.exists() else profile}", *options]
    if study := run_workflow(plan, arguments.cores, options, shared):
        from icaneuro.model.store import load
        from icaneuro.runner.summary import summary

        folders = [study.work / "stats" / test / "plan" for test in study.tests]
        findings = [
            f"{describe_plan(tested)}\n{describe_findings(study.config.output, tested)}"
            for tested in map(load, filter(Path.is_dir, folders))
        ]
        print(summary(study, findings))


def analysis_settings(arguments: Namespace) -> dict[str, Any]:
    given = settings(arguments, arguments.set)
    if not given.get("inputs") and arguments.config is None and not simulates(given):
        raise InputError("No input was given. Name a scan or a folder, or a config with --config.")
    return given


def simulates(given: dict[str, Any]) -> bool:
    return any(key.partition(".")[0] == "simulate" for key in given)


def settings(arguments: Namespace, more: Iterable[tuple[str, str]] = ()) -> dict[str, Any]:
    """The settings on the command line, by their dotted keys. Text is read as in a config."""
    from icaneuro.config.syntax import parse_value

    options = {
        name.removeprefix(SETTING): value
        for name, value in vars(arguments).items()
        if name.startswith(SETTING) and value != []
    }
    return {
        key: parse_value(value) if isinstance(value, str) else value
        for key, value in (dict(more) | options).items()
    }


def refuse_existing(paths: list[Path], remedy: str) -> None:
    for path in paths:
        if os.path.lexists(path):
            raise InputError(f"{path}: already exists, and is left as it is. {remedy}.")
