"""Spatial ICA for fMRI that says which components are real."""

__version__ = "0.1.0"
