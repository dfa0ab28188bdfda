rule prepare:
    """Read, mask and clean one run, and fit its noise."""
    input: needs
    output: directory("prepare/{job}")
    log: "logs/prepare/{job}.log"
    threads: cores
    resources: mem_mb=memory_mb, runtime=minutes
    shell: STEP


rule decompose:
    """Reduce one run to one order, run the restarts, cluster them and score the halves."""
    input: needs
    output: directory("decompose/{job}")
    log: "logs/decompose/{job}.log"
    threads: cores
    resources: mem_mb=memory_mb, runtime=minutes
    shell: STEP


rule publish:
    """Threshold and describe a run's components, and write the result files."""
    input: needs
    output: directory("publish/{job}")
    log: "logs/publish/{job}.log"
    threads: cores
    resources: mem_mb=memory_mb, runtime=minutes
    shell: STEP


rule denoise:
    """Regress the components that are labelled as noise out of one run."""
    input: needs
    output: directory("denoise/{job}")
    log: "logs/denoise/{job}.log"
    threads: cores
    resources: mem_mb=memory_mb, runtime=minutes
    shell: STEP
