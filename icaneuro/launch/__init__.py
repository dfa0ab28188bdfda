"""Plans an analysis, starts Snakemake on it, shows its progress and explains its failures."""
