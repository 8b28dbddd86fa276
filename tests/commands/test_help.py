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
