"""The Python interface, over the same analysis functions as the workflow."""
