"""The manual's commands and programs run, and its links lead somewhere."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from support import DIN_HW, plants

import din_hw
from din_hw.cli.main import app

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("name", ["README.md", "docs/walk.md"])
@pytest.mark.system
def test_the_commands_run(name, tmp_path):
    lines = "".join(blocks(PROJECT / name, "sh")).splitlines()
    # `./run` and pip have their own tests: this suite, and test_install.py.
    script = [line for line in lines if not line.startswith(("./run", "pip "))]
    assert any(line.startswith("din-hw build") for line in script)
    plants(150).rename(columns={"plant": "label"}).to_csv(tmp_path / "data.csv", index=False)
    env = os.environ | {"PATH": f"{Path(DIN_HW).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = subprocess.check_output(["sh", "-ec", "\n".join(script)], cwd=tmp_path, env=env)
    assert b"PASS" in printed


@pytest.mark.system
def test_the_python_examples_run(tmp_path):
    examples = blocks(PROJECT / "docs" / "python.md", "python")
    program = "\n".join(examples)
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert "[[0.6 0.4]]" in printed
    assert (tmp_path / "paper_core" / "wine.v").exists()
    assert len(examples[0].splitlines()) < 10
    summary = json.loads((tmp_path / "wine_core" / "summary.json").read_text())
    assert summary["verification"]["passed"] and summary["synthesis"]["fmax_mhz"]
    assert (
        f"{summary['test']['accuracy']['rtl']:.1%}"
        in (tmp_path / "wine_core/report.html").read_text()
    )


def test_every_public_name_and_option_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    flags = {
        flag
        for command in typer.main.get_command(app).commands.values()
        for parameter in command.params
        for flag in parameter.secondary_opts or parameter.opts
        if flag.startswith("--")
    }
    assert {
        name for name in [*flags, *din_hw.__all__] if not re.search(rf"{name}(?![\w-])", manual)
    } == set()


def test_the_manual_stays_short():
    assert len(PAGES[1:]) <= 21


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert page.name in PAGES[0].read_text() or page == PAGES[0]
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
