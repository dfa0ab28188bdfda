"""What the model says about each setting: the values that it takes, in types and in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from icaneuro.config.section import Section

KIND_WORDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    Path: "a path",
    NoneType: "null",
}
LIMIT_WORDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


@dataclass(frozen=True)
class Alternative:
    """One of the kinds of value that a setting takes."""

    kind: Any  # a type, list, or Literal
    word: str = ""  # of a Literal
    items: tuple[Alternative, ...] = ()  # of a list
    limits: tuple[Any, ...] = ()


def alternatives(field: FieldInfo) -> list[Alternative]:
    return list(_flatten(field.annotation, tuple(field.metadata)))


def section_of(field: FieldInfo) -> type[Section] | None:
    kinds = (option.kind for option in alternatives(field))
    return next((x for x in kinds if isinstance(x, type) and issubclass(x, Section)), None)


def dotted_fields(model: type[Section], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    for name, field in model.model_fields.items():
        yield prefix + name, field
        if section := section_of(field):
            yield from dotted_fields(section, f"{prefix}{name}.")


def in_words(options: list[Alternative] | tuple[Alternative, ...]) -> str:
    *others, last = [_in_words(option) for option in options]
    return f"{', '.join(others)} or {last}" if others else last


def _in_words(option: Alternative) -> str:
    if option.kind is Literal:
        return f"`{option.word}`"
    if option.kind is list:
        return f"a list (each {in_words(option.items)})"
    limits = [
        f"{words} {getattr(limit, name)}"
        for name, words in LIMIT_WORDS.items()
        for limit in option.limits
        if hasattr(limit, name)
    ]
    kind = KIND_WORDS.get(option.kind, "a section of settings")
    return f"{kind} ({', '.join(limits)})" if limits else kind


def _flatten(annotation: Any, limits: tuple[Any, ...]) -> Iterator[Alternative]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        yield from _flatten(arguments[0], (*limits, *arguments[1].metadata))
    elif origin in (Union, UnionType):
        yield from (option for argument in arguments for option in _flatten(argument, limits))
    elif origin is Literal:
        yield from (Alternative(Literal, word) for word in arguments)
    elif origin is list:
        yield Alternative(list, items=tuple(_flatten(arguments[0], ())))
    else:
        yield Alternative(annotation, limits=limits)
