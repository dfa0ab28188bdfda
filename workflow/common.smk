"""What every rule shares.

The wildcard `job` names a job of the plan: a safe id, then a digest of the job's settings, input
files and code. The user's paths are in the job's JSON file, so no rule or shell ever sees one.
"""

import sys
from pathlib import Path

PYTHON = sys.executable
SCRIPT = str(Path(workflow.basedir) / "scripts" / "step.py")
STEP = "exec {PYTHON:q} -P {SCRIPT:q} jobs/{wildcards.job}.json {threads} > {log} 2>&1"


def planned(wildcards):
    return ANALYSIS.plan.by_name[wildcards.job]


def needs(wildcards):
    return planned(wildcards).needs


def cores(wildcards):
    return ANALYSIS.threads(planned(wildcards))


def memory_mb(wildcards, attempt):
    return planned(wildcards).memory_mb * attempt


def minutes(wildcards, attempt):
    return planned(wildcards).minutes * attempt
