# Snakemake reads this by itself, as it lies beside the Snakefile.
keep-going: true          # one broken run does not stop the others
scheduler: greedy         # the default solves a linear program for every choice
nolock: true              # icaneuro holds a lock that a killed process cannot leave behind
rerun-incomplete: true
rerun-triggers: mtime     # settings, inputs and code are in each output's name
drop-metadata: true
