import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import icarus_programs


@pytest.fixture
def tool():
    """Runs a command line in a folder, as an engineer with Icarus and FuseSoC on PATH would."""

    def run(folder, *command):
        places = [icarus_programs(), Path(sys.executable).parent, os.environ["PATH"]]
        env = os.environ | {"PATH": os.pathsep.join(map(str, places))}
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(list(map(str, command)), cwd=folder, env=env, **streams)

    return run


@pytest.fixture
def fusesoc(tool, tmp_path):
    def run(folder, target, *options, name="din_core", core=None):
        config = tmp_path / "fusesoc.conf"
        config.write_text(f"[main]\ncache_root = {tmp_path / 'cache'}\n")
        start = ["fusesoc", "--config", config, "--cores-root", folder, "run", *options]
        return tool(tmp_path, *start, "--target", target, core or f"din-hw:classifier:{name}")

    return run
