"""What goes where in an HDF5 file. A part and a packed file have the same layout."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from formicary.agents.learner import nested
from formicary.core import registry
from formicary.core.checks import Array, InputError
from formicary.envs.problem import Problem
from formicary.runners.run import Checkpoint
from formicary.sync.protocols import Progress

FORMAT, VERSION = "formicary run", 6
_CHUNK = 1 << 17
_NOT_SAVED = ("readings", "solutions")  # the colonies have them
_KIND = "kind of problem"


def real_path(path: Path) -> Path:
    """Packing replaces the file, so it must not replace a link to it."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def parts_folder(path: Path) -> Path:
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a run file, such as run.h5")
    return path.with_name(path.name + ".parts")


def part_path(path: Path, serial: int) -> Path:
    return parts_folder(path) / f"{serial:08d}.h5"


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


def read_arrays(group: h5py.Group) -> dict[str, Array]:
    # By name, since `items` and `get` take what they cannot read for something that is not there.
    arrays = {}
    for name in group:
        if isinstance(item := group[name], h5py.Dataset):
            arrays[name] = item[()]
        elif name != "colonies":
            arrays |= {f"{name}/{inner}": array for inner, array in read_arrays(item).items()}
    return arrays


def read_values(group: h5py.Group) -> dict[str, Any]:
    return {name: np.asarray(group.attrs[name]) for name in group.attrs} | read_arrays(group)


def _json_bytes(value: Any) -> Array:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def write_header(file: h5py.File, header: Mapping[str, Any]) -> None:
    """HDF5 keeps no checksum of text attributes, so they are copies for people, and never read."""
    file.attrs.update({name: value for name, value in header.items() if name != "kind"})
    write_values(file, {"header": _json_bytes(header)})


def read_header(file: h5py.File) -> dict[str, Any]:
    return json.loads(file["header"][()].tobytes())


def _plain_fields(problem: Problem, path: str, arrays: dict[str, Array]) -> dict[str, Any]:
    """Arrays go into `arrays`. An inner problem is a group, with its kind among its fields."""
    plain = {}
    for name, value in problem.fields().items():
        if isinstance(value, np.ndarray):
            arrays[path + name] = value
        elif isinstance(value, Problem):
            plain[name] = {_KIND: type(value).__name__, **_plain_fields(value, f"{path}{name}/", arrays)}
        else:
            plain[name] = value
    return plain


def write_problem(group: h5py.Group, problem: Problem) -> None:
    arrays: dict[str, Array] = {}
    plain = _plain_fields(problem, "", arrays)
    group.attrs["kind"] = type(problem).__name__
    write_values(group, {**arrays, "json": _json_bytes(plain)})


def copy_problem(source: h5py.Group, group: h5py.Group, kind: str) -> None:
    group.attrs["kind"] = kind
    for name in source:
        group.copy(source[name], name)


def _problem_of(kind: str, plain: dict[str, Any], arrays: Mapping[str, Any]) -> Problem:
    if kind not in Problem.kinds:
        raise InputError(f"its problem is a {kind}; import the module that defines it (--plugin MODULE)")
    inner = {
        name: _problem_of(value.pop(_KIND), value, arrays.get(name, {}))
        for name, value in plain.items()
        if isinstance(value, dict) and _KIND in value
    }
    return Problem.kinds[kind](**{**plain, **arrays, **inner})


def read_problem(group: h5py.Group, kind: str) -> Problem:
    registry.classes("family")
    arrays = nested(read_arrays(group))
    return _problem_of(kind, json.loads(arrays.pop("json").tobytes()), arrays)


def write_checkpoint(file: h5py.File, checkpoint: Checkpoint) -> None:
    group = file.create_group(checkpoint_name(checkpoint.progress.iteration))
    write_values(
        group, {name: value for name, value in vars(checkpoint.progress).items() if name not in _NOT_SAVED}
    )
    for index, state in enumerate(checkpoint.colonies):
        write_values(group.create_group(f"colonies/{index}"), state)


def read_checkpoint(group: h5py.Group) -> Checkpoint:
    values = {name: value if value.ndim else value.item() for name, value in read_values(group).items()}
    colonies = group["colonies"]
    return Checkpoint(
        Progress(**values), [read_values(colonies[str(index)]) for index in range(len(colonies))]
    )
