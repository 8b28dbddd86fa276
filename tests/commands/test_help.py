import subprocess
import sys

import pytest
import typer

from din_hw.cli.main import app

COMMANDS = typer.main.get_command(app).commands


def test_help_imports_nothing_slow():
    program = "import sys; from din_hw.cli.main import run; run(['--help']); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert "Commands:" in printed
    assert not {"numpy", "pydantic", "amaranth", "rich"} & set(printed.splitlines()[-1].split())


@pytest.mark.parametrize("name", COMMANDS)
def test_help_lists_every_option(din, name):
    result = din(name, "--help")
    assert result.status == 0
    for parameter in COMMANDS[name].params:
        if parameter.param_type_name == "option":
            assert parameter.help
            assert all(flag in result.out for flag in parameter.opts)


def test_the_few_options_that_most_people_need_come_first(din):
    first = din("build", "--help").out.split("\n\n")[3]
    assert first.startswith("Most used:") and first.count("\n  -") < 10
    assert all(flag in first for flag in ("--output", "--target", "--max-luts", "--device"))
