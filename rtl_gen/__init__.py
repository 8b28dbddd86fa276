"""Hardware from a model. The names in `__all__` are public; docs/python.md describes them."""

from rtl_gen.deliver.folder import generate
from rtl_gen.proof.prove import prove
from rtl_gen.synthesis import synthesise

__all__ = ["generate", "prove", "synthesise"]
