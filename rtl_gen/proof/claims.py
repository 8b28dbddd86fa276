"""What a proof reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Claim:
    name: str
    proved: bool
    detail: str
    """What holds, or a case in which it does not."""


@dataclass(frozen=True)
class Proof:
    passed: bool
    prover: str
    source: str
    """The files that were judged."""
    claims: list[Claim]
    not_proved: list[str]
    """What lies outside the claims, whether or not they hold."""

    def __bool__(self) -> bool:
        return self.passed


def claim(name: str, fault: str | None, statement: str) -> Claim:
    return Claim(name, not fault, fault or statement)
