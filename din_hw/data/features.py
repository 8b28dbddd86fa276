"""Which columns of a training file are features, and whether each holds numbers or categories."""

import logging
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from din_hw import limits
from din_hw.data.cells import Cells, Numbers
from din_hw.data.frames import stated_codings
from din_hw.data.messages import annotated, listed, quoted
from din_hw.data.options import ColumnOptions
from din_hw.data.spelling import is_date
from din_hw.errors import InputError

log = logging.getLogger(__name__)

MANY = 20
"""More distinct values than this are more like measurements than like categories."""
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uid|key)|id[\W_].*|index|idx|row.?(num\w*|no\.?|names?)?|no\.?|nr\.?|#"
    r"|serial.*|unnamed: \d+)|.*[a-z](Id|ID)"
)
_QUANTITY = re.compile(r"[-+]?[0-9][0-9.,]* ?([^\W\d_]{1,5}|°[CF]?)")


def choose_features(cells: Cells, names: Sequence[str], options: ColumnOptions) -> dict[str, Any]:
    """The features by name, as arrays of numbers or as categoricals. Frees the table's text."""
    stated_numeric = {*options.numeric, *stated_codings(options.inputs)}
    wanted = {*options.keep, *options.categorical, *options.allow_missing, *stated_numeric}
    categorical = {*options.categorical, *cells.table.categories} - stated_numeric
    features: dict[str, Any] = {}
    mixed, blanked = [], {}
    # Numbers come first, since they show how this file spells a gap.
    for name in names:
        if name in categorical:
            continue
        found = cells.numbers(name)
        if len(found.word_rows) and name in options.numeric:
            if np.isnan(found.values).all():
                raise InputError(f"{cells.describe(name, found.word_rows[0])} is not a number")
            blanked[name] = len(found.word_rows)
        elif len(found.word_rows):
            if name in stated_numeric or name in cells.table.numeric or _words_are_strays(found):
                raise InputError(
                    f"{cells.describe(name, found.word_rows[0])} is not a number, though other "
                    "cells are; mend it, or use --missing VALUE, --numeric COLUMN (words are "
                    "gaps) or --categorical COLUMN"
                )
            if np.count_nonzero(~np.isnan(found.values)) > len(found.word_rows):
                mixed.append(name)
            continue
        features[name] = found.values
        del cells.table.columns[name]
    features = {
        name: features[name] if name in features else cells.categories(name) for name in names
    }
    unfit = {
        name: reason
        for name, values in features.items()
        if name not in wanted and name not in categorical and (reason := _why_unfit(name, values))
    }
    if len(unfit) == len(features):  # a lone 1, 2, 3, ... is more likely a sweep than a counter
        unfit = {name: reason for name, reason in unfit.items() if reason != "a row counter"}
    if len(unfit) == len(features):
        raise InputError(f"no feature is left without {annotated(unfit)}; --keep overrides")
    if unfit:
        log.info("Left out %s; --keep overrides.", annotated(unfit))
    if blanked:
        log.warning("Read words among numbers as gaps in %s.", annotated(blanked))
    if mixed := [name for name in mixed if name not in unfit]:
        log.warning(
            "Took %s as categories, for the words among the numbers; --numeric overrides.",
            listed(mixed),
        )
    kept = {name: values for name, values in features.items() if name not in unfit}
    _warn_of_doubts({name: kept[name] for name in kept if name not in wanted}, cells.table.named)
    return kept


def _words_are_strays(found: Numbers) -> bool:
    """Whether the words are slips among measurements, unlike the `more` of 2, 4, more."""
    numbers = found.values[~np.isnan(found.values)]
    words = len(found.word_rows)
    if len(numbers) >= words and words <= max(2, len(numbers) // 10):
        return True
    distinct = len(np.unique(numbers))
    fractions = bool((numbers != np.rint(numbers)).any())
    return found.distinct_words <= 3 and distinct > (found.distinct_words if fractions else MANY)


def _why_unfit(name: str, values: NDArray[Any] | pd.Categorical) -> str | None:
    if isinstance(values, pd.Categorical):
        texts, present = values.categories, np.count_nonzero(values.codes >= 0)
        if 2 * sum(map(is_date, texts[:100])) > len(texts[:100]):
            return "dates or times"
        if len(texts) > MANY and all(map(_QUANTITY.fullmatch, texts[:100])):
            raise InputError(
                f"column {quoted(name)} holds numbers with units, such as {quoted(texts[0])}; "
                "remove the units, or use --categorical COLUMN or --drop COLUMN"
            )
        if len(texts) == present >= 10 or (len(texts) > MANY and 2 * len(texts) > present):
            return "identifiers or free text"
        return "too many categories" if len(texts) > limits.MAX_CATEGORIES else None
    if len(values) >= 10 and values[0] in (0, 1) and (values[1:] - 1.0 == values[:-1]).all():
        return "a row counter"
    return "an identifier" if _IDENTIFIER.fullmatch(name) and _rarely_repeats(values) else None


def _rarely_repeats(values: NDArray[Any]) -> bool:
    """Whether these are whole numbers, nearly all different."""
    return bool((values == np.rint(values)).all()) and len(pd.unique(values)) > 0.9 * len(values)


def _warn_of_doubts(features: dict[str, Any], named: bool) -> None:
    first = None if named else features.get("c1")
    if isinstance(first, np.ndarray) and first.min() >= 10_000 and _rarely_repeats(first):
        log.info("Kept 'c1', which may be an identifier; if it is, use --drop c1.")
    twins = [
        name
        for name, values in features.items()
        if isinstance(values, pd.Categorical) and differ_in_case(values.categories)
    ]
    if twins:
        log.warning("Categories that differ only in case stay apart, in %s.", listed(twins))


def differ_in_case(texts: Sequence[str]) -> bool:
    """Whether there are two such as `Yes` and `yes`. Single letters often differ on purpose."""
    words = [text.casefold() for text in texts if len(text) > 1]
    return len(set(words)) < len(words)
