"""The user's cache, for tools that are fetched or compiled once."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    folder = Path(os.environ.get("DIN_HW_CACHE") or platformdirs.user_cache_dir("din-hw"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder.absolute()
