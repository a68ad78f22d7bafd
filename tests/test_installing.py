import os
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support import ROOT


def test_the_wheel_holds_every_file_of_the_package_and_runs_outside_the_checkout():
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path.cwd()], cwd=ROOT, check=True
    )
    with zipfile.ZipFile(next(Path().glob("*.whl"))) as wheel:
        files = {
            path for path in ROOT.glob("formicary/**/*") if path.is_file() and "__pycache__" not in path.parts
        }
        assert {str(path.relative_to(ROOT)) for path in files} <= set(wheel.namelist())
        assert "formicary/data/knapsack.py" in wheel.namelist()
        wheel.extractall("site")
    script = "import formicary; print(formicary.__file__, formicary.solve('rooms', out=True).reach)"
    printed = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": "site"}, text=True
    )
    assert printed.split() == [str(Path("site/formicary/__init__.py").resolve()), "1.0"]
