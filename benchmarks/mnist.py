"""The compact method at scale: all of MNIST within one LUT budget.

    python benchmarks/mnist.py mnist.npz --out RESULTS

The archive holds x_train, y_train, x_test and y_test, as Keras's does. A model that is already
in RESULTS is measured without training it again.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
from accuracy import DEVICE, run_din_hw

from din_hw.model import Model
from rtl_gen.core.core import Core
from rtl_gen.synthesis import synthesise_core


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n\n")[0])
    parser.add_argument("archive", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="a folder for the model")
    parser.add_argument("--max-luts", type=int, default=4000)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    path = options.out / f"mnist-{options.max_luts}.json"
    if not path.exists():
        took = run_din_hw("train", options.archive, "--max-luts", options.max_luts, "-o", path)
        print("Training", json.dumps(took), flush=True)
    model, archive = Model.load(path), np.load(options.archive)
    pixels = archive["x_test"].reshape(len(archive["y_test"]), -1)
    answers = np.array(model.classes)[model.simulate(model.encode(pixels))]
    print(f"Test accuracy {np.mean(answers == archive['y_test'].astype(str)):.2%}", flush=True)
    core = Core(model.design, interface="plain")
    for device in (DEVICE, "xc7"):
        print(json.dumps(asdict(synthesise_core(core, device, route=False))), flush=True)


if __name__ == "__main__":
    main()
