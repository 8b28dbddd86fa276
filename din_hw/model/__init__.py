"""A trained model: its settings, its float reference and its file."""

from din_hw.model.model import Model, require_model

__all__ = ["Model", "require_model"]
