"""Lets commands share groups of options, which Typer cannot do itself."""

import dataclasses
import functools
import inspect
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from typer.core import TyperCommand

_MOST_USED = (
    "output",
    "vary",
    "target",
    "max_luts",
    "max_cells",
    "refine",
    "test",
    "device",
    "hdl",
)
"""Commands that train have dozens of options. These come first, in this order."""


class GroupedHelp(TyperCommand):
    """Plain help with a section per group. Importing Rich would double the time it takes."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        rest = {parameter.name: parameter for parameter in self.get_params(ctx)}
        first = [rest.pop(name) for name in _MOST_USED if name in rest and "method" in rest]
        sections = defaultdict(list, {"Arguments": [], "Most used": first})
        for parameter in rest.values():
            title = getattr(parameter, "rich_help_panel", None) or f"{parameter.param_type_name}s"
            sections[title.capitalize()].append(parameter)
        if first:
            sections["Other options"] = sections.pop("Options")
        for title, parameters in sections.items():
            records = [parameter.get_help_record(ctx) for parameter in parameters]
            if not records:
                continue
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
