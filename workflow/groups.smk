rule pool:
    """Find the group's mask and stream its runs through one PCA."""
    input: needs
    output: directory("pool/{job}")
    log: "logs/pool/{job}.log"
    threads: cores
    resources: mem_mb=memory_mb, runtime=minutes
    shell: STEP


rule decompose_group:
    """Run the restarts on the group at one order, and score halves of the subjects."""
    input: needs
    output: directory("decompose_group/{job}")
    log: "logs/decompose_group/{job}.log"
    threads: cores
    resources: mem_mb=memory_mb, runtime=minutes
    shell: STEP


rule take_maps:
    """Take the maps of the setting `maps` in place of a decomposition."""
    input: needs
    output: directory("take_maps/{job}")
    log: "logs/take_maps/{job}.log"
    threads: cores
    resources: mem_mb=memory_mb, runtime=minutes
    shell: STEP


rule project:
    """Estimate and write a batch of runs' own versions of the group's components."""
    input: needs
    output: directory("project/{job}")
    log: "logs/project/{job}.log"
    threads: cores
    resources: mem_mb=memory_mb, runtime=minutes
    shell: STEP


rule publish_group:
    """Write the group's result files, its tables of runs and its stacks."""
    input: needs
    output: directory("publish_group/{job}")
    log: "logs/publish_group/{job}.log"
    threads: cores
    resources: mem_mb=memory_mb, runtime=minutes
    shell: STEP
