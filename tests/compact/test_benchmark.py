import importlib
import subprocess
import sys
from pathlib import Path

import pytest
from support import plants, random_codes, samples_of

from rtl_gen.tools.yowasp import run_yowasp

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module


def test_the_decision_trees_verilog_answers_as_the_tree_does(script, tmp_path):
    samples = samples_of(plants())
    peer = script("accuracy_peers").decision_tree(samples, 16, bits=6)
    codes = random_codes(samples.layout, 30)
    codes[:15] = samples.codes[:15]
    (tmp_path / "tree.v").write_text(peer.verilog)
    width = samples.layout.width
    proofs = [
        f"sat -verify -seq 2 -prove-skip 1 -set x {width}'d{word} -prove y {answer}"
        for word, answer in zip(samples.layout.pack(codes), peer.predict(codes), strict=True)
    ]
    commands = "; ".join(["read_verilog tree.v", "proc", *proofs])
    assert run_yowasp("yosys", ["-q", "-p", commands], tmp_path, check=False).returncode == 0


@pytest.mark.system
def test_the_benchmark_resumes_and_reports(script, tmp_path):
    plants(60).to_csv(tmp_path / "plants.train.csv.gz", index=False)
    plants(200, seed=1).to_csv(tmp_path / "plants.test.csv.gz", index=False)
    recorded, out = tmp_path / "recorded.csv", tmp_path / "out"
    recorded.write_text(
        "set,system,config,accuracy,lut4,ff,carry\n"
        "plants,TreeLUT,fits,0.999,8,1,2\n"
        "plants,TreeLUT,too many carries,1.0,8,1,9\n"
    )

    def run(name, *arguments):
        command = [sys.executable, BENCHMARKS / name, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    arguments = (tmp_path, "--out", out, "--budgets", "8", "--configs", "8 leaves 6 bits")
    assert len(run("accuracy.py", *arguments).splitlines()) == 2
    assert run("accuracy.py", *arguments) == ""
    ours, tree = script("accuracy").read_points(out)
    assert ours["luts"] <= 8 and ours["fmax_mhz"] > 200 and tree["accuracy"] > 0.7
    report = run("accuracy_report.py", out, "--recorded", recorded, "--plot", out / "plot.png")
    assert f"| plants | 8 | {100 * ours['accuracy']:.1f} | 99.9 TreeLUT | -" in report
    assert (out / "plot.png").stat().st_size > 1000
