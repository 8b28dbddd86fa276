import pytest
from support import plants

from din_hw.cli import main


@pytest.fixture(scope="session")
def other_plants(tmp_path_factory):
    """Other rows, in which `leaves` takes fewer values than it has bins."""
    frame = plants(150, seed=5)
    frame["leaves"] = frame["leaves"].clip(2, 5)
    path = tmp_path_factory.mktemp("other") / "other.csv"
    frame.to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def reloadable(plants_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reloadable")
    assert main.run(["generate", str(plants_model), "-o", str(folder), "--reloadable"]) == 0
    return folder


@pytest.fixture
def train(din, tmp_path):
    """Trains on a file with the given options, and gives the path of a new model file."""

    def run(data, *options):
        path = tmp_path / f"model_{len(list(tmp_path.iterdir()))}.json"
        trained = din("train", data, "-o", path, *options)
        assert trained.status == 0, trained.err
        return path

    return run
