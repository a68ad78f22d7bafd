"""A learner's attributes as arrays, so that a run file can hold them without pickle."""

import collections
import json
import sys
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from formicary.core.checks import Array, InputError

_SEQUENCES = {kind.__name__: kind for kind in (list, tuple, set)}


def shared_name(agent: Any) -> str | None:
    return next((name for name in ("values", "weights") if hasattr(agent, name)), None)


def flat(held: Any) -> Array:
    """Of an array, a view if it can be. Of a PyTorch module, a copy of its parameters."""
    if hasattr(held, "parameters"):
        return np.concatenate([each.detach().cpu().numpy().ravel() for each in held.parameters()])
    if not isinstance(held, np.ndarray):
        raise InputError(f"values, visits and weights must be arrays or modules, not a {type(held).__name__}")
    return held.reshape(-1)


def fill(held: Any, values: Array) -> None:
    if not hasattr(held, "parameters"):
        held[...] = values.reshape(held.shape)
        return
    for each in held.parameters():
        own, values = values[: each.numel()], values[each.numel() :]
        each.data.copy_(each.new_tensor(own).view_as(each))


def _packed(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    """What JSON can hold of a value. Its arrays go into `arrays`, the first under `name`."""
    if isinstance(value, np.ndarray | np.generic) or hasattr(value, "detach"):
        kind = "array" if isinstance(value, np.ndarray) else "number" if np.isscalar(value) else "tensor"
        key = f"{name}.{len(arrays)}" if name in arrays else name
        arrays[key] = value.detach().cpu().numpy() if kind == "tensor" else value
        if arrays[key].dtype.kind in "biuf":
            return [kind, key]
    elif isinstance(value, bool | int | float | str | None):
        return ["plain", value]
    elif isinstance(value, np.random.Generator):
        return ["generator", _packed(value.bit_generator.state, name, arrays)]
    elif hasattr(value, "state_dict"):
        return ["state_dict", _packed(value.state_dict(), name, arrays)]
    elif isinstance(value, dict):
        return ["dict", [_packed(pair, name, arrays) for pair in value.items()]]
    elif type(value) in (*_SEQUENCES.values(), collections.deque):
        return [type(value).__name__, [_packed(each, name, arrays) for each in value]]
    raise InputError(
        f"the attribute {name} holds a {type(value).__name__}, which cannot be saved. Use numbers, arrays, "
        "tensors, plain containers or an object with state_dict; if it never changes, begin its name with _"
    )


def _unpacked(packed: Any, arrays: Mapping[str, Array], present: Any = None) -> Any:
    """The `present` value is filled where it can be, since others may refer to it."""
    kind, content = packed
    if kind == "plain":
        return content
    if kind in ("array", "number", "tensor"):
        array = np.array(arrays[content])
        if kind == "array" and isinstance(present, np.ndarray) and present.shape == array.shape:
            present[...] = array
            return present
        if kind != "tensor":
            return array if kind == "array" else array[()]
        tensor = sys.modules["torch"].from_numpy(array)
        if getattr(present, "shape", None) == tensor.shape:
            present.data.copy_(tensor)
            return present
        return tensor
    if kind == "generator":
        present.bit_generator.state = _unpacked(content, arrays)
    elif kind == "state_dict":
        present.load_state_dict(_unpacked(content, arrays))
    elif kind == "dict":
        present = present if isinstance(present, dict) else {}  # it may be a defaultdict
        present.clear()
        present.update(_unpacked(pair, arrays) for pair in content)
    else:
        items = [_unpacked(each, arrays) for each in content]
        longest = getattr(present, "maxlen", None)
        return collections.deque(items, longest) if kind == "deque" else _SEQUENCES[kind](items)
    return present


def state_of(agent: Any) -> dict[str, Array]:
    """All but the arrays that its trainee saves as a table."""
    left_out = {"visits"}
    if isinstance(getattr(agent, shared := shared_name(agent) or "", None), np.ndarray):
        left_out.add(shared)
    arrays: dict[str, Array] = {}
    packed = {
        name: _packed(value, name, arrays)
        for name, value in vars(agent).items()
        if not (name[0] == "_" or name in left_out or isinstance(value, gymnasium.Space))
    }
    return arrays | {"_json": np.frombuffer(json.dumps(packed).encode(), np.uint8)}


def restore(agent: Any, state: Mapping[str, Array]) -> None:
    for name, packed in json.loads(state["_json"].tobytes()).items():
        vars(agent)[name] = _unpacked(packed, state, vars(agent).get(name))
