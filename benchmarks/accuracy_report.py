"""The tables and the plot of docs/benchmark.md, from the points that accuracy.py measured.

    python benchmarks/accuracy_report.py RESULTS --recorded peers.csv --plot accuracy.png

The optional file of recorded figures has the columns set, system, config, accuracy, lut4 and
perhaps carry. Its systems are shown apart from those measured here, and marked "recorded".
"""

import argparse
from pathlib import Path

import pandas as pd
from accuracy import read_points
from matplotlib.figure import Figure

RECORDED_PEERS = ("tree", "conifer", "TreeLUT")
UNITS = {"cells": "logic cells", "luts": "LUTs"}
HARDWARE = ("LUT4s", "Carries", "FFs", "Logic cells", "MHz")
COLOURS = {"compact": "#c2410c", "tree": "#15803d", "conifer": "#1d4ed8", "TreeLUT": "#7e22ce"}


def load(out: Path, recorded: Path | None) -> pd.DataFrame:
    points = pd.DataFrame(read_points(out))
    unit = points["unit"].iloc[0]
    if recorded:
        names = {"lut4": "luts", "carry": "carry_cells", "ff": "flip_flops"}
        quoted = pd.read_csv(recorded).rename(columns=names)
        quoted = quoted[quoted["system"].isin(RECORDED_PEERS) & quoted["set"].isin(points["set"])]
        points = pd.concat([points, quoted.assign(system=quoted["system"] + ", recorded")])
    cost = points[["luts", "carry_cells"]].max(axis=1)
    if unit == "cells":  # a recorded peer has no pipeline, so its LUTs stand for its cells
        cost = points["logic_cells"].fillna(cost)
    return points.assign(
        cost=cost, unit=UNITS[unit], accuracy=100 * points["accuracy"]
    ).reset_index(drop=True)


def markdown(rows: list[list[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:], ""])


def figure(value: float, digits: int = 1) -> str:
    return "-" if pd.isna(value) else f"{value:,.{digits}f}"


def best_within(peers: pd.DataFrame, budget: int) -> pd.DataFrame:
    """Each peer's best point on each set. Choosing by test accuracy flatters them."""
    fitting = peers[peers["cost"] <= budget].sort_values(["accuracy", "cost"], ascending=[0, 1])
    return fitting.drop_duplicates(["set", "system"])


def means_table(ours: pd.DataFrame, peers: pd.DataFrame) -> str:
    """A dash where some set has no point within the budget."""
    budgets, sets = sorted(ours["budget"].unique()), sorted(ours["set"].unique())
    columns = []
    for budget in budgets:
        best = best_within(peers, budget)
        leaders = best.drop_duplicates("set").assign(system="best peer, set by set")
        chosen = pd.concat([ours[ours["budget"] == budget], best, leaders])
        by_set = chosen.pivot(index="set", columns="system", values="accuracy").reindex(sets)
        columns.append(by_set.mean(skipna=False))
    means = pd.concat(columns, axis=1).dropna(how="all").sort_values(len(budgets) - 1)[::-1]
    rows = [[system, *map(figure, row)] for system, row in means.iterrows()]
    return markdown(
        [["System", *(f"{budget:,} {ours['unit'].iloc[0]}" for budget in budgets)], *rows]
    )


def cores_table(ours: pd.DataFrame, peers: pd.DataFrame) -> str:
    rows: list[list[object]] = [
        ["Set", "Budget", "Accuracy", "Best peer", "Lead", *HARDWARE, "Latency", "CPU s"]
    ]
    for core in ours.sort_values(["set", "budget"]).itertuples():
        best = best_within(peers[peers["set"] == core.set], core.budget).head(1)
        peer, lead = "-", "-"
        for rival in best.itertuples():
            peer = f"{rival.accuracy:.1f} {rival.system.split(',')[0]}"
            lead = f"{core.accuracy - rival.accuracy:+.1f}"
        area = (core.luts, core.carry_cells, core.flip_flops, core.logic_cells)
        rest = [figure(n, 0) for n in (*area, core.fmax_mhz, core.latency, core.cpu_seconds)]
        rows.append([core.set, core.budget, figure(core.accuracy), peer, lead, *rest])
    return markdown(rows)


def peers_table(peers: pd.DataFrame) -> str:
    """The peers' points that were routed."""
    rows: list[list[object]] = [["Set", "Peer", "Accuracy", *HARDWARE]]
    for p in peers.dropna(subset="fmax_mhz").sort_values(["set", "system", "cost"]).itertuples():
        area = (p.luts, p.carry_cells, p.flip_flops, p.logic_cells, p.fmax_mhz)
        name = f"{p.system}, {p.config}"
        rows.append([p.set, name, figure(p.accuracy), *(figure(n, 0) for n in area)])
    return markdown(rows)


def plot(points: pd.DataFrame, path: Path) -> None:
    """For each set and system, the most accuracy at each cost."""
    sets = points.groupby("set")
    canvas = Figure(figsize=(12, 3 * (len(sets) // 4 + 1)), layout="constrained")
    panels, lines = canvas.subplots(len(sets) // 4 + 1, 4, squeeze=False).ravel(), {}
    for panel, (name, rows) in zip(panels, sets, strict=False):
        for system, own in rows.sort_values("cost").groupby("system"):
            is_ours = system == "compact"
            shown = own if is_ours else own[own["accuracy"] >= own["accuracy"].cummax()]
            style = ":." if "recorded" in system else "-o"
            colour, size = COLOURS[system.split(",")[0]], 6 if is_ours else 3.5
            (lines[system],) = panel.plot(
                shown["cost"], shown["accuracy"], style, color=colour, ms=size, zorder=2 + is_ours
            )
        panel.set(title=name, xscale="log", xlabel=rows["unit"].iloc[0], xlim=(4, 2048))
        panel.set_xticks([8, 32, 128, 512, 2048], ["8", "32", "128", "512", "2,048"])
        panel.minorticks_off()
        panel.grid(alpha=0.3)
    for panel in panels[::4]:
        panel.set_ylabel("Test accuracy, %")
    for panel in panels[len(sets) :]:
        panel.axis("off")
    panels[-1].legend([lines[system] for system in sorted(lines)], sorted(lines), loc="center")
    canvas.savefig(path, dpi=90, metadata={"Software": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n\n")[0])
    parser.add_argument("out", type=Path, help="the folder that accuracy.py wrote")
    parser.add_argument("--recorded", type=Path, help="a CSV file of peers' recorded figures")
    parser.add_argument("--plot", type=Path, help="the image to write")
    options = parser.parse_args()
    if not any(point["system"] == "compact" for point in read_points(options.out)):
        parser.error(f"{options.out} holds no compact point: run accuracy.py first")
    points = load(options.out, options.recorded)
    is_ours = points["system"].str.startswith("compact")
    variants, peers = points[is_ours], points[~is_ours]
    variants = variants.assign(budget=variants["config"].astype(int))
    ours = variants[variants["system"] == "compact"]
    print(means_table(variants, peers), cores_table(ours, peers), peers_table(peers), sep="\n")
    if "verified" in ours:
        print(f"Passed verify: {ours['verified'].eq(True).sum()} of {ours['verified'].count()}")
    print(f"Most memory: {ours['peak_mb'].max():,.0f} MB; longest: {ours['seconds'].max():.0f} s")
    if options.plot:
        plot(pd.concat([ours, peers]), options.plot)


if __name__ == "__main__":
    main()
