"""The workflow's jobs: files in, files out."""
