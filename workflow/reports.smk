rule report:
    """Write the report of a run or a group at each order, and the table that links orders."""
    input: needs
    output: directory("report/{job}")
    log: "logs/report/{job}.log"
    threads: cores
    resources: mem_mb=memory_mb, runtime=minutes
    shell: STEP


rule finish:
    """Write report.html and the provenance, and remove what earlier settings left."""
    input: needs
    output: directory("finish/{job}")
    log: "logs/finish/{job}.log"
    threads: cores
    resources: mem_mb=memory_mb, runtime=minutes
    shell: STEP
