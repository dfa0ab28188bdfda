# In a checkout: micromamba create -f environment.yml   (or: conda env create -f environment.yml)
# conda-forge has no Snakemake, so pip installs the project and all that it needs.
name: icaneuro
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.14
  - pip
  - pip:
      - .
