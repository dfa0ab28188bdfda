"""Scans with known answers."""
