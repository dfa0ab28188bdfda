"""The commented config, the schema and the options page, all made from the model."""

import json
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from icaneuro.config.fields import alternatives, dotted_fields, in_words, section_of
from icaneuro.config.model import Config

OPTIONS_INTRODUCTION = """\
# Options

Set these in a config file (`icaneuro init` writes one), or with `--set KEY=VALUE`. Paths are
relative to the config file, and on the command line to the current folder. Where a list is meant,
one value may stand alone. An unknown or repeated key is an error.

This page and `config/config.schema.json` are made by `python -m icaneuro.config`.
"""
TABLE_HEAD = "| Key | Default | Takes | Meaning |\n|---|---|---|---|"


def commented_yaml() -> str:
    lines = ["# Settings for icaneuro, at their defaults. Paths are relative to this file."]
    off: tuple[str, ...] = ()  # sections that are null by default, whose keys are commented out
    for key, field in dotted_fields(Config):
        section, _, name = key.rpartition(".")
        if section_of(field) and field.default is None:
            off += (key,)
        indent = ("# " if (section or key) in off else "") + ("  " if section else "")
        help_text = str(field.description).replace("`", "")
        if section_of(field):
            lines += ["", f"# {help_text}", f"{indent}{name}:"]
        else:
            lines += [] if section else [""]
            lines += [f"{indent}# {help_text}", f"{indent}{name}: {_default(field)}"]
    return "\n".join(lines) + "\n"


def json_schema() -> dict[str, Any]:
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **Config.model_json_schema(),
    }
    for owner in (schema, *schema["$defs"].values()):
        for setting in owner["properties"].values():
            setting.pop("title", None)
            if setting.get("type") == "array":
                as_list = {key: setting.pop(key) for key in ("type", "items")}
                setting["anyOf"] = [as_list, as_list["items"]]
    return schema


def options_page() -> str:
    rows: dict[str, list[str]] = {"": ["## General", "", TABLE_HEAD]}
    for key, field in dotted_fields(Config):
        if section_of(field):
            rows[key] = [f"## {key}", "", str(field.description), "", TABLE_HEAD]
        else:
            cells = [f"`{key}`", f"`{_default(field)}`", in_words(alternatives(field))]
            meaning = str(field.description).replace("|", r"\|")
            rows[key.rpartition(".")[0]].append(f"| {' | '.join(cells)} | {meaning} |")
    return "\n".join([OPTIONS_INTRODUCTION, *("\n".join(lines) + "\n" for lines in rows.values())])


def generated_files() -> dict[str, str]:
    """By their path in the repository."""
    return {
        "docs/options.md": options_page(),
        "config/config.schema.json": json.dumps(json_schema(), indent=2) + "\n",
    }


def _default(field: FieldInfo) -> str:
    if isinstance(field.default, str | Path):
        return str(field.default)
    # Without a decimal point, other YAML readers take 1e-05 for text.
    return json.dumps(field.default).replace("1e-", "1.0e-")
