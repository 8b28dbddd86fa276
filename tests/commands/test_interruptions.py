"""Ctrl-C or a full disk leaves earlier outputs whole, and no child process running."""

import contextlib
import resource
import signal
import subprocess
import time

import psutil
import pytest
from support import DIN_HW


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def wait_for_simulator(process):
    while process.poll() is None:
        family = psutil.Process(process.pid).children(recursive=True)
        with contextlib.suppress(psutil.NoSuchProcess):
            if any(member.name() == "vvp" for member in family):
                return family
        time.sleep(0.02)
    pytest.fail("the build ended before its simulator was seen")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_an_interrupted_build(din, plants_file, plants_model, tmp_path, stop):
    din("generate", plants_model, "-o", tmp_path)
    before = contents(tmp_path)
    with subprocess.Popen(
        [DIN_HW, "build", plants_file, "--seed", "1", "-o", tmp_path],
        stderr=subprocess.PIPE,
        text=True,
        # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        family = wait_for_simulator(process)
        process.send_signal(stop)
        errors = process.communicate()[1]
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert contents(tmp_path) == before
    _, alive = psutil.wait_procs(family, timeout=1)
    assert [member for member in alive if member.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.parametrize("command", ["train", "generate"])
def test_a_write_that_runs_out_of_room(din, plants_file, plants_model, tmp_path, command):
    din("generate", plants_model, "-o", tmp_path)
    before = contents(tmp_path)
    arguments = {
        "train": [plants_file, "--seed", "1", "-o", tmp_path / "model.json"],
        "generate": [plants_model, "--interface", "plain", "-o", tmp_path],
    }
    result = subprocess.run(
        [DIN_HW, command, *arguments[command]],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert result.returncode == 2
    assert "too large" in result.stderr.splitlines()[-1]
    assert contents(tmp_path) == before
