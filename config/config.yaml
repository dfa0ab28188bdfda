# The study that `snakemake --cores 2` runs: two simulated runs, so nothing is downloaded.
# `icaneuro init` writes a config with every setting. Paths are relative to this file.
simulate:
  runs: 2
  volumes: 150
  sources: 10
  voxel_mm: 6
output: ../results
analysis: runs
order: auto
ica: {restarts: 30, seed: 0}
