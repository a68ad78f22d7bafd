"""What goes where in an HDF5 file. A part and a packed file have the same layout."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from formicary.envs.basics import InputError
from formicary.envs.problem import Problem
from formicary.runners.run import Checkpoint
from formicary.sync.protocols import Progress

FORMAT, VERSION = "formicary run", 1
_CHUNK = 1 << 17


def parts_folder(path: Path) -> Path:
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a run file, such as run.h5")
    return path.with_name(path.name + ".parts")


def list_parts(path: Path) -> list[Path]:
    try:
        return sorted(part for part in parts_folder(path).glob("*.h5") if part.stem.isdecimal())
    except FileNotFoundError:
        return []


def checkpoint_name(iteration: int) -> str:
    return f"checkpoints/{iteration:012d}"


def write_values(group: h5py.Group, values: Mapping[str, Any]) -> None:
    """Arrays become datasets with checksums, and single numbers attributes."""
    for name, value in values.items():
        array = np.asarray(value)
        if array.ndim == 0:
            group.attrs[name] = array
        elif array.size == 0:
            group[name] = array
        else:
            rows = -(-len(array) // -(-array.size // _CHUNK))
            group.create_dataset(name, data=array, chunks=(rows, *array.shape[1:]), fletcher32=True)


def read_values(group: h5py.Group) -> dict[str, Any]:
    datasets = {name: item[()] for name, item in group.items() if isinstance(item, h5py.Dataset)}
    return {**{name: np.asarray(value) for name, value in group.attrs.items()}, **datasets}


def write_problem(group: h5py.Group, problem: Problem) -> None:
    fields = problem.fields()
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    plain = {name: value for name, value in fields.items() if name not in arrays}
    group.attrs["kind"] = type(problem).__name__
    write_values(group, {**arrays, "json": np.frombuffer(json.dumps(plain).encode(), np.uint8)})


def read_problem(group: h5py.Group) -> Problem:
    values = read_values(group)
    kind = str(values.pop("kind"))
    if kind not in Problem.kinds:
        raise InputError(f"its problem is a {kind}; import the module that defines it (--plugin MODULE)")
    return Problem.kinds[kind](**json.loads(values.pop("json").tobytes()), **values)


def write_checkpoint(file: h5py.File, checkpoint: Checkpoint) -> None:
    group = file.create_group(checkpoint_name(checkpoint.progress.iteration))
    write_values(
        group, {name: value for name, value in vars(checkpoint.progress).items() if name != "readings"}
    )
    for index, state in enumerate(checkpoint.colonies):
        write_values(group.create_group(f"colonies/{index}"), state)


def read_checkpoint(group: h5py.Group) -> Checkpoint:
    values = {name: value if value.ndim else value.item() for name, value in read_values(group).items()}
    colonies = group["colonies"]
    return Checkpoint(
        Progress(**values), [read_values(colonies[str(index)]) for index in range(len(colonies))]
    )
