"""The options of every command that reads a data file. Imports nothing slow."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _reading(flag: str, metavar: str | None, text: str, **settings: Any) -> Any:
    panel = "Reading the file"
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel=panel, **settings)


def _columns(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Columns")


Repeated = list[str] | None

# One for each field of ReadOptions. Encoding defaults to "utf-8", and all others to None.
Encoding = Annotated[str, _reading("--encoding", "NAME", "The encoding of a text file.")]
Separator = Annotated[
    str | None, _reading("--separator", "CHAR", "What parts the cells: a character, tab or space.")
]
Decimal = Annotated[str | None, _reading("--decimal", "MARK", "The decimal mark: . or ,")]
Header = Annotated[
    bool | None,
    _reading(
        "--header/--no-header", None, "Whether the first row names the columns.", show_default=False
    ),
]
SkipRows = Annotated[int | None, _reading("--skip-rows", "N", "Lines above the table.", min=0)]
Sheet = Annotated[
    str | None, _reading("--sheet", "NAME", "A workbook's sheet, or train or test in an .npz file.")
]
Missing = Annotated[Repeated, _reading("--missing", "VALUE", "Another spelling of a gap.")]
NotMissing = Annotated[
    Repeated, _reading("--not-missing", "VALUE", "A word, such as NA, that is no gap here.")
]

# One for each field of ColumnOptions, and the `like` of load_training. All default to None.
Target = Annotated[str | None, _columns("--target", "COLUMN", "The labels (default: the last).")]
Drop = Annotated[Repeated, _columns("--drop", "COLUMN", "Leave a column out.")]
Keep = Annotated[
    Repeated, _columns("--keep", "COLUMN", "Use a column that looks like an identifier.")
]
Categorical = Annotated[Repeated, _columns("--categorical", "COLUMN", "Read as categories.")]
Numeric = Annotated[Repeated, _columns("--numeric", "COLUMN", "Read as numbers; words are gaps.")]
Inputs = Annotated[
    Repeated, _columns("--input", "COLUMN=CODING", "State a coding: u12, s16, q8.4 or uq8.4.")
]
AllowMissing = Annotated[
    Repeated, _columns("--allow-missing", "COLUMN", "Give a column without gaps a missing code.")
]
InputsLike = Annotated[
    Path | None, _columns("--inputs-like", "MODEL", "Keep an earlier model's input word.")
]
