"""Prints docs/reference.md from the docstrings: `python -m icaneuro.api.reference`."""

import inspect
from collections.abc import Iterator
from typing import Any

import icaneuro

INTRODUCTION = """# Python reference

Generated from the docstrings by `python -m icaneuro.api.reference > docs/reference.md`.
[Python](python.md) shows how the parts fit together."""


def reference() -> str:
    sections = [part for name in icaneuro.__all__ for part in _section(name)]
    return "\n\n".join([INTRODUCTION, *sections])


def _section(name: str) -> Iterator[str]:
    public = getattr(icaneuro, name)
    yield f"## `{name}`"
    if inspect.isfunction(public) or hasattr(public, "fit"):
        yield f"```python\nicaneuro.{_call(name, public)}\n```"
    yield inspect.cleandoc(public.__doc__)
    for owner in getattr(public, "__mro__", ()):
        if owner.__module__.startswith("icaneuro"):
            yield from _members(owner)


def _members(owner: type) -> Iterator[str]:
    for name, member in vars(owner).items():
        if name.startswith("_"):
            continue
        if isinstance(member, property):
            yield f"### `{name}`\n\n{inspect.getdoc(member)}"
        elif inspect.isfunction(member) and member.__module__ == owner.__module__:
            yield f"### `{_call(name, member)}`\n\n{inspect.getdoc(member)}"


def _call(name: str, function: Any) -> str:
    """The signature without its annotations, which the text explains better."""
    parameters = [
        parameter.replace(annotation=inspect.Parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


if __name__ == "__main__":
    print(reference())
