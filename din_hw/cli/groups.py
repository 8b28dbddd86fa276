"""Lets commands share groups of options, which Typer cannot do itself."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees each field of a dataclass parameter as an option; `command` gets the dataclass."""
    declared = inspect.signature(command).parameters
    groups = {
        name: parameter.annotation
        for name, parameter in declared.items()
        if dataclasses.is_dataclass(parameter.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}  # type: ignore[arg-type]
    flat = [parameter for name, parameter in declared.items() if name not in groups]
    flat += [parameter for group in members.values() for parameter in group.values()]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for name, fields in members.items():
            values[name] = declared[name].annotation(**{key: values.pop(key) for key in fields})
        command(**values)

    flat = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in flat]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
