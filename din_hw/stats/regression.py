"""How far predicted values lie from the true ones. A true value of NaN marks a row without one."""

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]


def value_errors(predicted: Values | float, true: Values) -> dict[str, float | None]:
    """R² is None where the true values are all the same."""
    known = ~np.isnan(true)
    errors, variance = (predicted - true)[known], true[known].var()
    mean_square = float(np.mean(errors**2))
    return {
        "r2": float(1 - mean_square / variance) if np.ptp(true[known]) else None,
        "rmse": mean_square**0.5,
        "max_error": float(np.abs(errors).max()),
    }
