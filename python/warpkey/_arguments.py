"""Checks on the arguments that are not data."""

from collections.abc import Iterable
from enum import Enum
from typing import TypeVar

from ._errors import InvalidArgumentError, UnknownColumnError, UnsupportedTypeError

Names = str | Iterable[str]
Option = TypeVar("Option", bound=Enum)


def choose(options: type[Option], name: str, argument: str) -> Option:
    try:
        return options[name]
    except (KeyError, TypeError):
        allowed = ", ".join(options.__members__)
        raise InvalidArgumentError(f"{argument} must be one of {allowed}, not {name!r}") from None


def check_name(name: object, argument: str) -> None:
    if not isinstance(name, str):
        raise UnsupportedTypeError(f"{argument}: column names must be strings, not {name!r}")


def name_list(names: Names, argument: str) -> list[str]:
    """Accept one name or several, but neither none nor the same one twice."""
    if isinstance(names, str):
        return [names]
    try:
        listed = list(names)
    except TypeError:
        raise UnsupportedTypeError(f"{argument} must be a column name or a list of them, not {names!r}") from None
    for name in listed:
        check_name(name, argument)
    if not listed:
        raise InvalidArgumentError(f"{argument} names no column")
    if len(set(listed)) < len(listed):
        raise InvalidArgumentError(f"{argument} names a column twice: {listed}")
    return listed


def unknown_column(name: object, known: Iterable[object]) -> UnknownColumnError:
    return UnknownColumnError(f"no column is named {name!r}; the table has {list(known)}")
