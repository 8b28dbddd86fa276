"""Scores and values in a budget of logic cells.

    python benchmarks/outputs.py FOLDER --out RESULTS

FOLDER holds raw/spambase and regression/NAME, each as .train.csv.gz and .test.csv.gz. Every row
of the table is one `din-hw build`, whose folder stays in RESULTS; a second run skips those.
"""

import argparse
import json

from accuracy import Facts, builds_parser, run_din_hw

SPAM = ("--positive", "c1")
JOBS = {
    "spambase": ("raw/spambase", SPAM),
    "spambase-fpr": ("raw/spambase", (*SPAM, "--fpr", "0.05")),
    "power": ("regression/power", ("--regression",)),
    "concrete": ("regression/concrete", ("--regression",)),
    "kin8nm": ("regression/kin8nm", ("--regression",)),
}


def measure(job: str, options: argparse.Namespace) -> Facts:
    (name, flags), folder = JOBS[job], options.out / f"{job}-{options.cells}-{options.seed}"
    if not (folder / "summary.json").exists():
        train, test = (options.folder / f"{name}.{part}.csv.gz" for part in ("train", "test"))
        settings = ("--max-cells", options.cells, "--seed", options.seed, "--interface", "plain")
        run_din_hw("build", train, "--test", test, "-o", folder, *flags, *settings)
    return dict(json.loads((folder / "summary.json").read_text()))


def figures(test: Facts) -> str:
    if "r2" in test:
        return f"R² {test['r2']:.3f}, RMSE {test['rmse']:.4g}"
    return (
        f"AUC {test['auc']:.3f}; detects {test['detection_rate']:.1%}"
        f" with {test['false_alarm_rate']:.1%} false alarms"
    )


def main() -> None:
    parser = builds_parser(__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    options = parser.parse_args()
    print("| Job | On the test file | Logic cells | Cycles | MHz |\n|---|---|---|---|---|")
    for job in options.jobs:
        facts = measure(job, options)
        area, latency = facts["synthesis"], facts["verification"]["latency"]
        row = job, figures(facts["test"]), area["logic_cells"], latency, round(area["fmax_mhz"])
        print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()
