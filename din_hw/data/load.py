"""From a user's file or data frame to integer codes, for training or for a trained model."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from din_hw.base import limits, progress
from din_hw.base.errors import InputError
from din_hw.base.messages import counted, listed, quoted, require_columns
from din_hw.base.option_names import notices
from din_hw.data import spelling
from din_hw.data.dataframes import encode_frame, infer_layout, stated_codings
from din_hw.data.features import choose_features, warn_of_blanked
from din_hw.data.formats import read_table
from din_hw.data.groups import Names, group_names, numbered_groups
from din_hw.data.heading import Expected
from din_hw.data.in_memory import as_frame, is_plain_numbers, read_frame
from din_hw.data.labels import find_classes, match_labels
from din_hw.data.options import ColumnOptions, ReadOptions, TargetOptions
from din_hw.data.reading import FILE_FORM, Reading
from din_hw.data.samples import Samples
from din_hw.data.streams import Recordings, as_windows
from din_hw.data.table import Table, check_size, numbered_names
from din_hw.data.target_doubts import warn_of_another_target, warn_of_leaks
from din_hw.data.targets import Target, bands, read_values
from din_hw.data.units import take_units
from din_hw.data.values import ValueReader
from din_hw.design.layout import CategoryField, Codes, Layout

log = notices(__name__)

Labels = Literal["ignore", "optional", "required"]


@dataclass(frozen=True)
class Rows:
    codes: Codes
    """One row for each row of data, in the file's order; or for each whole window of a stream."""
    labels: NDArray[np.intp] | None
    """Class indices; -1 for a row whose label is a gap or no class. None if no row has one."""
    groups: Names | None = None
    values: NDArray[np.float64] | None = None
    """Of a quantity, with NaN for a gap. Its labels then say only which rows have one."""
    starts: NDArray[np.intp] | None = None
    """Of windows: how many rows of data come before each."""
    recordings: NDArray[np.intp] | None = None


@dataclass(frozen=True)
class Training:
    samples: Samples
    target: str
    source: str = "a data frame"
    reading: Reading | None = None
    """None if the data needs no word on how it was read."""
    group_names: tuple[str, ...] = ()

    @property
    def rows(self) -> Rows:
        samples, names = self.samples, np.array(self.group_names, object)
        groups = names[samples.groups] if len(names) else None
        places = samples.starts, samples.recordings
        return Rows(samples.codes, samples.labels, groups, samples.values, *places)

    def grouped(self, names: Any, column: str) -> Self:
        groups, distinct = numbered_groups(names, column)
        return replace(self, samples=replace(self.samples, groups=groups), group_names=distinct)

    @property
    def classes(self) -> tuple[str, ...]:
        """Those of the model to be. A quantity has none."""
        return self.samples.classes if self.samples.values is None else ()

    def take(self, rows: NDArray[np.intp]) -> Self:
        return replace(self, samples=self.samples.take(rows))


def load_training(
    data: Any,
    read: ReadOptions,
    columns: ColumnOptions,
    like: Layout | None = None,
    given: Target | None = None,
    wanted: TargetOptions = TargetOptions(),  # noqa: B008
    remembered: Reading | None = None,
) -> Training:
    """The labelled rows of a file or frame, in a layout inferred from them, or else in `like`."""
    typed = [*columns.numeric, *columns.allow_missing, *stated_codings(columns.inputs)]
    mentioned = [*columns.drop, *columns.keep, *columns.categorical, *typed]
    taken = {columns.target, *columns.keep, *typed, *(like.names if like else ())}
    for option, name in (("--group", columns.group), ("--recording", columns.recording)):
        if name is not None and name in taken:
            raise InputError(f"{quoted(name)} cannot be {option} and a feature or target")
        mentioned += filter(None, [name])
    if like and (typed or {*columns.drop, *columns.categorical} & set(like.names)):
        raise InputError("--inputs-like fixes the inputs, so no other option can change them")
    names = [*mentioned, *filter(None, [columns.target]), *(like.names if like else ())]
    remembered = remembered or Reading()
    expected = Expected(frozenset(names), numbers=_numbers_of(like), remembered=remembered)
    with _reading(data):
        table = _table(data, read, expected)
        if not given:
            take_units(table, read, expected)
        require_columns(mentioned, table.columns, "it has no column")
        reader = ValueReader(table, read, remembered)
        target = given.name if given else _target(table, columns)
        if not given and columns.target is None:
            warn_of_another_target([n for n in table.columns if n not in mentioned], target)
        truth = given or _read_target(reader, target, read, columns, wanted.regression)
        if wanted.positive is not None:
            truth = truth.against_the_rest(str(wanted.positive))
        stream = columns.window and Recordings.of(reader, [columns.recording, columns.group])
        if not stream and (unlabelled := int(np.count_nonzero(truth.labels < 0))):
            log.warning("Left out %s without a label.", counted(unlabelled, "row"))
            table.keep_rows(truth.labels >= 0)
            truth = truth.take(truth.labels >= 0)
        groups = None if columns.group is None else group_names(reader, columns.group)
        if like and target in like.names:
            raise InputError(f"the target {quoted(target)} is an input of the --inputs-like model")
        if like:
            reader.check_radixes([name for name in table.columns if name in expected.numbers])
            layout, frame = like, _frame_for(like, reader)
            frame = stream.without_gaps(frame, like) if stream else frame
        else:
            unused = {*columns.drop, columns.group, columns.recording, *[target] * (not given)}
            names = [name for name in table.columns if name not in unused]
            if not names:
                raise InputError("it has no column besides the target; see --separator")
            frame = pd.DataFrame(choose_features(reader, names, columns), copy=False)
            frame = stream.without_gaps(stream.channels(frame, columns)) if stream else frame
            categorical = tuple(name for name in columns.categorical if name not in unused)
            layout = infer_layout(frame, replace(columns, categorical=categorical))
        if layout.width > limits.MAX_INPUT_BITS:
            raise InputError(
                f"its features make an input word of {layout.width:,} bits, more than the limit of "
                f"{limits.MAX_INPUT_BITS:,}; --drop some, or state narrower codings with --input"
            )
        reader.report()
        _release(table)
        codes = encode_frame(layout, frame, spent=None if like or stream else table.copy)
        times = np.arange(len(codes)) if columns.split == "time" else None
        samples = Samples(layout, truth.classes, codes, truth.labels, None, times, truth.values)
    _describe(samples, target, table.named)
    reading = _to_remember(reader, read, columns, layout, truth)
    training = Training(samples, target, source_name(data), reading)
    if columns.group is not None:
        training = training.grouped(groups, columns.group)
    if stream and columns.window:
        return replace(training, samples=as_windows(training.samples, stream, columns.window))
    warn_of_leaks(samples)
    return training


def _read_target(
    reader: ValueReader, name: str, read: ReadOptions, columns: ColumnOptions, is_quantity: bool
) -> Target:
    if not is_quantity:
        return Target(name, *find_classes(reader, name, read, name in columns.categorical))
    reader.check_radixes([name])
    return Target.quantity(name, read_values(reader, name))


def _to_remember(
    reader: ValueReader, read: ReadOptions, columns: ColumnOptions, layout: Layout, truth: Target
) -> Reading | None:
    numbers = _numbers_of(layout).union([truth.name] * (truth.values is not None))
    table = reader.table
    stated = {key: getattr(read, key) for key in ("missing", "not_missing", "decimal", *FILE_FORM)}
    reading = Reading(
        **stated,
        merged=truth.merged,
        sheet=None if table.aliases else read.sheet,  # an .npz file's part depends on the job
        numeric=tuple(name for name in columns.numeric if name in numbers)
        or reader.remembered.numeric,
        radixes=tuple(
            item for item in reader.radixes.items() if item[0] in numbers and item[1] != 10
        ),
        group=columns.group,
        window=columns.window,
        recording=columns.recording,
        units=tuple(item for item in table.units if item[0] in numbers),
    )
    return None if reading == Reading() else reading


def load_rows(
    data: Any,
    read: ReadOptions,
    layout: Layout,
    classes: tuple[str, ...],
    target: str,
    *,
    labels: Labels,
    remembered: Reading | None = None,
    narrow: bool = False,
) -> Rows:
    """Every row of a file, a data frame or an array, coded for a trained model.

    Without `classes`, the target is a quantity. `narrow` allows codes of a smaller type.
    """
    remembered = remembered or Reading()
    classes += remembered.merged
    read = remembered.with_gaps(read)
    if not _is_path(data):
        data = _named_frame(as_frame(data), layout, target)
        only_numbers = is_plain_numbers(data) and _numbers_of(layout) == set(layout.names)
        only_inputs = labels == "ignore" and list(data.columns) == layout.names
        if only_numbers and only_inputs and not (read.missing or remembered.window):
            check_size(*data.shape)
            return Rows(encode_frame(layout, data, narrow), None)  # nothing to read, so no copy
    as_trained = remembered.with_file_form(read)
    # Training's --skip-rows or --encoding would garble a plain file, so they come second.
    try:
        return _load_rows(data, read, layout, classes, target, labels, remembered)
    except InputError:
        if as_trained != read and _is_path(data) and Path(data).is_file():
            with suppress(InputError):
                return _load_rows(data, as_trained, layout, classes, target, labels, remembered)
        raise


def _load_rows(
    data: Any,
    read: ReadOptions,
    layout: Layout,
    classes: tuple[str, ...],
    target: str,
    labels: Labels,
    remembered: Reading,
) -> Rows:
    categories = (field.categories for field in layout.fields if isinstance(field, CategoryField))
    expected = Expected(
        names=frozenset([*layout.names, target]),
        values=frozenset(classes).union(*categories),
        numbers=_numbers_of(layout).union([] if classes else [target]),
        from_model=True,
        part="test",
        remembered=remembered,
    )
    with _reading(data):
        table = _table(data, read, expected)
        take_units(table, read, expected)
        reader = ValueReader(table, read, remembered)
        if remembered.skip_rows and read.skip_rows is None and not table.named:
            log.warning("Training had --skip-rows %d; give it if it applies.", remembered.skip_rows)
        if not table.named:
            _name_by_position(reader, layout, classes, target, stated=read.header is False)
        elif table.aliases and "y" in table.columns and target not in table.columns:
            target = "y"
        length = remembered.window
        stream = length and Recordings.of(reader, [remembered.recording, remembered.group])
        if (name := remembered.recording) and name not in table.columns:
            log.info("There is no column %s, so all rows are one recording.", quoted(name))
        frame = _frame_for(layout, reader)
        found = values = None
        if labels == "required":
            require_columns([target], table.columns, "scoring needs the labels in column")
        if labels != "ignore" and target in table.columns:
            if classes:
                found = match_labels(reader, target, classes)
                found[found >= len(classes) - len(remembered.merged)] = 0
            else:
                values = read_values(reader, target)
                found = bands(values)[1]
            found, values = (found, values) if (found >= 0).any() else (None, None)
        if labels == "required" and found is None:
            raise InputError(f"scoring needs labels, and column {quoted(target)} is empty")
        groups = None
        if labels == "required" and remembered.group in table.columns:
            groups = group_names(reader, str(remembered.group), may_have_gaps=True)
        reader.report()
        _release(table)
        if not (stream and length):
            return Rows(encode_frame(layout, frame), found, groups, values)
        cut = stream.cut(length)
        codes = cut.windows(encode_frame(layout, stream.without_gaps(frame, layout)))
        found, values = (None, None) if found is None else cut.targets(found, values)
        if found is not None and (found < 0).all() and labels == "required":
            raise InputError("scoring needs labels, and no whole window has one")
        groups = None if groups is None else groups[cut.starts]
        return Rows(codes, found, groups, values, cut.starts, cut.recordings)


def source_name(data: Any) -> str:
    return Path(data).name if _is_path(data) else "a data frame"


def _is_path(data: Any) -> bool:
    return isinstance(data, str | PathLike)


def _table(data: Any, read: ReadOptions, expected: Expected) -> Table:
    if _is_path(data):
        return read_table(Path(data), read, expected)
    return read_frame(as_frame(data), expected)


def _numbers_of(layout: Layout | None) -> frozenset[str]:
    fields = layout.fields if layout else ()
    return frozenset(field.name for field in fields if not isinstance(field, CategoryField))


def _named_frame(frame: pd.DataFrame, layout: Layout, target: str) -> pd.DataFrame:
    """Columns without names are the model's inputs, in order, or else c1, c2, ... of training."""
    width = frame.shape[1]
    if any(isinstance(name, str) for name in frame.columns):
        return frame
    if width == len(layout.fields):
        return frame.set_axis(layout.names, axis=1)
    numbered = numbered_names(width)
    if set(layout.names) <= set(numbered) and numbered[-1] in (target, layout.names[-1]):
        return frame.set_axis(numbered, axis=1)
    raise InputError(f"expected {len(layout.fields)} columns, got {width}")


@contextmanager
def _reading(data: Any) -> Iterator[None]:
    try:
        with progress.step(f"Reading {source_name(data)}"):
            yield
    except InputError as error:
        raise InputError(f"{data if _is_path(data) else 'the data'}: {error}") from None


def _release(table: Table) -> None:
    """Hand the text's memory back before the codes, and then training, need it."""
    table.columns.clear()
    pa.default_memory_pool().release_unused()


def _target(table: Table, columns: ColumnOptions) -> str:
    if columns.target is None:
        unused = {*columns.drop, columns.group, columns.recording}
        remaining = [name for name in table.columns if name not in unused]
        if not remaining:
            raise InputError("--drop leaves no column")
        return remaining[-1]
    target = table.aliases.get(columns.target, columns.target)
    require_columns([target], table.columns, "it has no target column")
    if target in columns.drop:
        raise InputError(f"--drop names the target, {quoted(target)}")
    return target


def _frame_for(layout: Layout, reader: ValueReader) -> pd.DataFrame:
    """The layout's columns, each read as the type of its field."""
    require_columns(layout.names, reader.table.columns, "the model needs the column")
    features: dict[str, Any] = {}
    blanked = {}
    for field in layout.fields:
        if isinstance(field, CategoryField):
            features[field.name] = reader.categories(field.name, known=field.categories)
            continue
        found = reader.numbers(field.name)
        if len(found.word_rows) and field.name in reader.remembered.numeric:
            blanked[field.name] = len(found.word_rows)
        elif len(found.word_rows):
            raise InputError(
                f"{reader.describe(field.name, found.word_rows[0])} is not a number; mend it, or "
                "use --missing VALUE, --decimal or --radix"
            )
        features[field.name] = found.values
        del reader.table.columns[field.name]
    warn_of_blanked(blanked)
    return pd.DataFrame(features, copy=False)


def _name_by_position(
    reader: ValueReader, layout: Layout, classes: tuple[str, ...], target: str, stated: bool
) -> None:
    """Give the columns of a file without a header the names that they had in training."""
    table = reader.table
    width = len(table.columns)
    if all(re.fullmatch("c[1-9][0-9]{0,4}", name) for name in layout.names):
        last = max(int(name[1:]) for name in layout.names)
        names = numbered_names(last)
        if target not in names:
            numbered = re.fullmatch("c[1-9][0-9]{0,4}", target)
            names = numbered_names(int(target[1:])) if numbered else [*names, target]
    elif stated:
        names = [*layout.names, target]
    else:
        raise InputError(
            f"no line names the model's columns ({listed(layout.names)}); add a header, or use "
            "--no-header if the file has just these columns, in order"
        )
    if width < len(names):
        names.remove(target)
    if width < len(names) and (group := reader.remembered.group) in names:
        names.remove(str(group))
    if any(name in layout.names for name in names[width:]):
        raise InputError(f"it has {counted(width, 'column')}, and the model needs {len(names)}")
    spare = [f"extra {index}" for index in range(width - len(names))]
    table.columns = dict(zip([*names, *spare], table.columns.values(), strict=False))
    # Labels in their place are the only sign that the other columns are in theirs.
    if classes and target in table.columns:
        texts = [text.removesuffix(".") for text in reader.categories(target, classes).categories]
        if texts and max(spelling.positions(texts, classes)) < 0:
            doubt = (
                f"column {names.index(target) + 1} holds {listed(texts)}, not the model's classes"
            )
            if spare or target != names[-1]:
                raise InputError(f"{doubt}; add a header with the model's column names")
            log.warning("There is no header, and %s; check that the columns are in order.", doubt)
    if any(table.columns[name].unique().to_pylist() != [""] for name in spare):
        log.warning("Ignored the last %s, unknown to the model.", counted(len(spare), "column"))


def _describe(samples: Samples, target: str, named: bool) -> None:
    fields = samples.layout.fields
    categorical = [field.name for field in fields if isinstance(field, CategoryField)]
    log.info(
        "Read %s%s: %d numeric and %d categorical features%s, %d with gaps.",
        counted(len(samples), "row"),
        "" if named else " with no header (columns are c1, c2, ...)",
        len(fields) - len(categorical),
        len(categorical),
        f" ({listed(categorical)})" if 0 < len(categorical) < len(fields) else "",
        sum(field.has_missing for field in fields),
    )
    kind = f"with {len(samples.classes)} classes: {listed(samples.classes)}"
    if samples.values is not None:
        kind = f"a quantity from {samples.values.min():.12g} to {samples.values.max():.12g}"
    log.info("The target is %s, %s.", quoted(target), kind)
