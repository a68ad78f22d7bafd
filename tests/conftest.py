import os
import signal

import pytest
from hypothesis import settings

os.environ["SDL_VIDEODRIVER"] = "dummy"
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


# A shell starts a job in the background with Ctrl-C ignored, which the runs of tests would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
