"""Arrays in, arrays out: nothing here knows of files, settings or Snakemake."""
