"""Builds and runs the job in the current folder. A program, so that its children can be ended."""

from pathlib import Path

from cocotb_tools.runner import get_runner

from sim.job import JOB_FILE, Job, fetch

_BUILD_ARGUMENTS = {
    "icarus": [],
    "verilator": ["-Wno-fatal", "-Wno-lint", "-Wno-style"],
}


def main() -> None:
    here = Path.cwd()
    job: Job = fetch(here / JOB_FILE)
    runner = get_runner(job.simulator)
    fst = ["--trace-fst"] if job.waves and job.simulator == "verilator" else []
    runner.build(
        sources=job.sources,
        hdl_toplevel=job.top,
        build_dir=here,
        build_args=[*_BUILD_ARGUMENTS[job.simulator], *fst],
        timescale=("1ns", "1ps"),
        waves=job.waves,
    )
    runner.test(
        test_module="sim.bench",
        hdl_toplevel=job.top,
        results_xml=str(here / "results.xml"),
        seed=1,
        waves=job.waves,
    )


if __name__ == "__main__":
    main()
