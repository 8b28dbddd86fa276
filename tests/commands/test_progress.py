"""Progress lines where standard error is no terminal."""

import time

import pytest

from din_hw.base import progress
from din_hw.cli import console


@pytest.fixture
def first_line(capsys, monkeypatch):
    """Waits until the step has been long enough to be shown."""
    monkeypatch.setattr(console, "_FIRST_LINE", 0.01)

    def wait():
        line = ""
        while not line.endswith("\n"):
            time.sleep(0.01)
            line += capsys.readouterr().err
        return line

    return wait


def test_a_long_step_ends_with_a_complete_count(first_line, capsys):
    with console.attached(), progress.step("Counting", 3) as advance:
        assert first_line() == "Counting ... 0/3\n"
        advance()
    assert capsys.readouterr().err == "Counting ... 3/3\n"


def test_a_step_that_fails_is_not_called_complete(first_line, capsys):
    with pytest.raises(KeyError), console.attached(), progress.step("Counting", 3):
        first_line()
        raise KeyError
    assert not capsys.readouterr().err


def test_a_short_step_prints_nothing(capsys):
    with console.attached():
        assert list(progress.track("abc", "Counting", 3)) == list("abc")
    assert not capsys.readouterr().err
