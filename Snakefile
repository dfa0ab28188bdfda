"""Spatial ICA for fMRI.

    snakemake --cores 2                        the simulated study of config/config.yaml
    snakemake --cores 8 --configfile my.yaml   your own study

docs/workflow.md explains the rules and when they run again.
"""

from icaneuro.launch.snakefile import Analysis

ANALYSIS = Analysis(workflow)


include: "workflow/common.smk"
include: "workflow/runs.smk"
include: "workflow/groups.smk"
include: "workflow/reports.smk"


rule all:
    default_target: True
    input:
        ANALYSIS.plan.targets,


onstart:
    ANALYSIS.start()


onsuccess:
    ANALYSIS.succeed()


onerror:
    ANALYSIS.fail()
