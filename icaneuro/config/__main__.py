"""Rewrite the options page and the schema. Run it in the repository's root."""

from pathlib import Path

from icaneuro.config.manual import generated_files

for name, content in generated_files().items():
    Path(name).write_text(content, "utf-8")
