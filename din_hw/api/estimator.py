"""All three methods as one scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data

from din_hw.base import limits
from din_hw.base.errors import InputError
from din_hw.data.dataframes import encode_frame, infer_layout
from din_hw.data.samples import Samples
from din_hw.data.spelling import spell
from din_hw.data.table import numbered_names
from din_hw.design.layout import Codes
from din_hw.methods.train import train_model
from din_hw.model.settings import make_settings

_BLOCK_ROWS = 512
_MOST_GROWTH = 10  # of the training rows, by class weights


class DINClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that can become an FPGA core.

    It takes arrays and data frames with numbers, categories and gaps. Each parameter is the
    `din-hw train` option of the same name; None leaves that option at its default, and an option
    of another method is an error.

    Parameters
    ----------
    method : {"paper", "compact", "prototype"}, optional
        The default is "paper", unless `max_luts` or `prototypes` is given.
    n_out, beta, levels, quantizer, threshold_bits, equal_cells, hard : optional
        The paper's method. `n_out` and `beta` take a number, one per layer, or "auto".
    max_luts : int, optional
        The compact method. The budget is met by estimate here, not by synthesis.
    class_weight : "balanced" or dict, optional
        The compact method takes "balanced" as it is. Otherwise rows are repeated in proportion.
    prototypes : int, optional
        The prototype method.
    random_state : int, RandomState or None, default=0
        An integer is the command line's `--seed`.

    Attributes
    ----------
    model_ : Model
        What `Model.save`, `rtl_gen.generate` and `sim.verify` take.
    classes_ : ndarray
        The labels, in the order of the core's class indices.
    """

    def __init__(
        self,
        method: str | None = None,
        *,
        n_out: Any = None,
        beta: Any = None,
        levels: int | str | None = None,
        quantizer: str | None = None,
        threshold_bits: int | None = None,
        equal_cells: bool | None = None,
        hard: bool | None = None,
        max_luts: int | None = None,
        class_weight: str | dict[Any, float] | None = None,
        prototypes: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.method = method
        self.n_out = n_out
        self.beta = beta
        self.levels = levels
        self.quantizer = quantizer
        self.threshold_bits = threshold_bits
        self.equal_cells = equal_cells
        self.hard = hard
        self.max_luts = max_luts
        self.class_weight = class_weight
        self.prototypes = prototypes
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        options = self.get_params()
        seed = options.pop("random_state")
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        weights = options.pop("class_weight")
        settings = make_settings(seed=int(seed), **options)
        if settings.method == "compact" and weights == "balanced":
            settings, weights = make_settings(seed=int(seed), class_weight=weights, **options), None

        features = self._frame(X, reset=True)
        name = getattr(y, "name", None)
        target = name if isinstance(name, str) and name not in features else "class"
        y = column_or_1d(y, warn=True)
        check_consistent_length(features, y)
        if pd.isna(y).any():
            raise InputError("Input y contains NaN: leave out the rows that have no label")
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) > limits.MAX_CLASSES:
            raise InputError(f"y has {len(classes):,} classes; the limit is {limits.MAX_CLASSES}")

        layout = infer_layout(features)
        samples = Samples(
            layout, tuple(map(spell, classes)), encode_frame(layout, features), labels
        )
        if weights is not None:
            factors = compute_class_weight(weights, classes=classes, y=y)
            samples = _repeated(samples, factors, np.random.default_rng(settings.seed))
        self.model_ = train_model(samples, settings, target=target)
        self.classes_ = classes
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class. A row's answer depends on no other row."""
        codes = self._codes(X)
        return self.classes_[self.model_.most_probable(codes)]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        codes = self._codes(X)
        return self.model_.probabilities(codes)

    def simulate(self, X: Any) -> NDArray[Any]:
        """What the core answers when these rows are sent in order after a reset."""
        codes = self._codes(X)
        return self.classes_[self.model_.simulate(codes)]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _codes(self, X: Any) -> Codes:
        check_is_fitted(self)
        layout = self.model_.design.layout
        codes = encode_frame(layout, self._frame(X, reset=False).set_axis(layout.names, axis=1))
        self.model_.warn_out_of_range(codes)
        return codes

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """Frames keep their dtypes, which one array of objects would lose."""
        if isinstance(X, pd.DataFrame) and X.size:
            frame = validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            # NumPy would turn a list of numbers and words into words alone.
            mixed = isinstance(X, list) and np.asarray(X).dtype.kind == "U"
            dtype = object if mixed else None
            array = validate_data(self, X, reset=reset, dtype=dtype, ensure_all_finite=False)
            frame = pd.DataFrame(_by_columns(array), copy=False)
        names = getattr(self, "feature_names_in_", numbered_names(frame.shape[1]))
        return frame.set_axis(list(names), axis=1)


def _by_columns(array: NDArray[Any]) -> NDArray[Any]:
    """As `np.asfortranarray`, in blocks that fit the cache, which is several times as fast."""
    columns = np.empty_like(array, order="F")
    for start in range(0, len(array), _BLOCK_ROWS):
        columns[start : start + _BLOCK_ROWS] = array[start : start + _BLOCK_ROWS]
    return columns


def _repeated(samples: Samples, weights: NDArray[np.float64], rng: np.random.Generator) -> Samples:
    """Each class's rows, repeated by its weight. Only extreme weights leave any out."""
    if not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError(f"class weights must be above zero; got {weights.tolist()}")
    wanted = samples.class_counts * weights / weights.min()
    wanted *= min(1, _MOST_GROWTH * len(samples) / wanted.sum())
    rows = [
        np.resize(rng.permutation(np.flatnonzero(samples.labels == label)), max(1, round(count)))
        for label, count in enumerate(wanted)
    ]
    return samples.take(rng.permutation(np.concatenate(rows)))
