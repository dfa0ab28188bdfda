"""YAML, with every scalar left as text. The setting's type decides what `01` or `1e-4` means."""

import re
from typing import Any

import yaml

from icaneuro.errors import InputError

MAX_VALUES = 500_000  # aliases can make a small file huge
MAX_DEPTH = 20
ONE_LINE_LIST = re.compile(r"(?m)(?:^|(?<=:)) *\[.*\]")
BARE_ITEM = r"""(?:[^\s,\[\]{}'"]|(?<=[^\s,\[:])\[[^\s,\[\]]+\])+"""  # may hold a range: x[0-4]
ITEM = re.compile(rf"""'[^']*'|"[^"]*"|(?<=[\[,])( *)({BARE_ITEM})(?= *[,\]])""")


def parse_yaml(text: str, origin: str) -> Any:
    # Text copied from a web page has no-break spaces in its indents and after its colons.
    text = re.sub(r"(?m)(?:^|(?<=[:-]))[ \xa0]+", lambda gap: " " * len(gap[0]), text)
    text = re.sub(r"(?m)^```\w*$", "", text)  # the fence of a copied example
    indent = min(map(len, re.findall(r"(?m)^ +(?=[^\s#])", text)), default=2)
    try:
        # A tab cannot start a token in YAML, and means one indent wherever people type one.
        node = _compose(text.expandtabs(indent))
    except yaml.MarkedYAMLError as error:
        marks = [mark.line + 1 for mark in (error.context_mark, error.problem_mark) if mark]
        raise InputError(
            f"{origin}, line {marks[-1]}: not valid YAML ({error.problem}). Write 'key: value', "
            "indent a section's keys by two spaces, and put a value that starts with * { [ or "
            "holds ? or ': ' in single quotes."
        ) from None
    except yaml.YAMLError, RecursionError, ValueError, OverflowError:
        raise InputError(
            f"{origin}: not YAML text. Start from the file of icaneuro init."
        ) from None
    return None if node is None else _Builder(origin).build(node, 0)


def _compose(text: str) -> yaml.Node | None:
    """In a list in brackets, YAML wants quotes around patterns such as rot_? and *nback*."""

    def quoted(item: re.Match[str]) -> str:
        return f"{item[1]}'{item[2]}'" if re.search(r"[*?[]", item[2] or "") else item[0]

    node: yaml.Node | None
    try:
        node = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError:
        text = ONE_LINE_LIST.sub(lambda found: ITEM.sub(quoted, found[0]), text)
        node = yaml.compose(text, yaml.BaseLoader)
    return node


def parse_value(text: str) -> Any:
    """The VALUE of `--set KEY=VALUE`: a list or section in brackets, null, or else plain text."""
    if text.strip().startswith(("[", "{", "'", '"')):
        return parse_yaml(text, f"The value {text}")
    return None if _is_null(text) else text.strip()


def _is_null(text: str) -> bool:
    return text.strip().lower() in ("", "~", "null")


class _Builder:
    def __init__(self, origin: str) -> None:
        self.origin, self.count = origin, 0

    def build(self, node: yaml.Node, depth: int) -> Any:
        self.count += 1
        if self.count > MAX_VALUES or depth > MAX_DEPTH:
            raise InputError(
                f"{self.origin}: holds more than {MAX_VALUES:,} values, or nests them too deeply. "
                "List runs in a table of runs."
            )
        if isinstance(node, yaml.ScalarNode):
            return None if not node.style and _is_null(node.value) else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, depth + 1) for item in node.value]
        mapping = {}
        for key, value in node.value:
            name = key.value if isinstance(key, yaml.ScalarNode) else "?"
            if name in mapping:
                raise InputError(
                    f"{self.origin}, line {key.start_mark.line + 1}: {name} is set a second time. "
                    "Keep one of the two."
                )
            mapping[name] = self.build(value, depth + 1)
        return mapping
