"""Lets commands share groups of options, which Typer cannot do itself."""

import dataclasses
import functools
import inspect
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from typer.core import TyperCommand


class GroupedHelp(TyperCommand):
    """Plain help with a section per group. Importing Rich would double the time it takes."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            title = getattr(parameter, "rich_help_panel", None) or f"{parameter.param_type_name}s"
            sections[title.capitalize()].append(parameter.get_help_record(ctx))
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl([record for record in records if record])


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
