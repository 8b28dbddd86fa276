"""The base of everything that is stored in a model file."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError


class Frozen(BaseModel):
    """An immutable record, checked when it is made or loaded."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def first_problem(error: ValidationError) -> str:
    """One line for the first fault that pydantic found."""
    fault = error.errors()[0]
    place = ".".join(str(step) for step in fault["loc"])
    message = fault["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message


def since_format_2(default: Any = None, **limits: Any) -> Any:
    """A key that is written only when it is used, so that all other files stay at version 1."""
    return Field(default, exclude_if=lambda value: value == default, **limits)


def uses_format_2(value: object) -> bool:
    if isinstance(value, tuple):
        return bool(value) and isinstance(value[0], Frozen) and any(map(uses_format_2, value))
    if not isinstance(value, Frozen):
        return False
    keys = ((field, getattr(value, name)) for name, field in type(value).model_fields.items())
    return any(part != key.default if key.exclude_if else uses_format_2(part) for key, part in keys)
