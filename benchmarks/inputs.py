"""Random problems and files of any size, on which no default was tuned."""

import functools
import uuid
from pathlib import Path

import gymnasium
import numpy as np

import formicary

USUAL = 10_000  # cities, cells or entries of a matrix


def fresh(suffix=".h5"):
    return uuid.uuid4().hex + suffix


@functools.cache
def points(size):
    return np.random.default_rng(size).random((size, 2)) * 1e6


@functools.cache
def cities(size):
    return formicary.TSP(points(size), metric="rounded")


@functools.cache
def grid(size):
    env = gymnasium.make("formicary/Gridworld-v0", layout="scatter", size=int(size**0.5), goal_count=3)
    env.reset(seed=size)
    return env.problem


@functools.cache
def file_of(kind, size):
    path, side = fresh(f".{kind.split()[0]}"), int((10 * size) ** 0.5)
    if kind == "tsp":
        header = f"DIMENSION: {size}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION"
        np.savetxt(
            path, np.column_stack([np.arange(size) + 1, points(size)]), "%d", header=header, comments=""
        )
    elif kind == "txt":
        np.savetxt(path, np.array(list(".#G"))[grid(size).cells], "%s", "")
    elif kind == "csv matrix":
        np.savetxt(path, np.random.default_rng(0).integers(1, 999, (side, side)), "%d", ",")
    else:
        np.savetxt(
            path,
            points(size),
            "%.2f",
            ";" if "comma" in kind else ",",
            header="x;y" if "comma" in kind else "x,y",
            comments="",
        )
        Path(path).write_text(Path(path).read_text().replace(".", "," if "comma" in kind else "."))
    return path


@functools.cache
def saved(problem, size):
    return formicary.solve(problem(size), colonies=2, iterations=6, checkpoint_every=3, out=fresh()).out


def awkward(seed, fewest=1, most=10):
    """A small matrix with mixed scales, ties, zeros or missing edges, and any kind of route."""
    generator = np.random.default_rng(seed)
    size = int(generator.integers(fewest, most + 1))
    matrix = generator.integers(
        generator.choice([0, 1]), generator.choice([2, 10, 1000]), (size, size)
    ).astype(float)
    matrix *= generator.random((size, size)) if generator.random() < 0.3 else 1
    kind = generator.integers(4)
    if kind == 1:  # a few levels
        matrix *= generator.choice(10.0 ** generator.integers(-12, 30, 3), (size, size))
    elif kind == 2:  # every scale
        matrix *= 10 ** generator.uniform(-20, 40, (size, size))
    elif kind == 3:  # one penalty
        matrix[generator.random((size, size)) < generator.random()] = 10.0 ** generator.integers(6, 100)
    matrix[generator.random((size, size)) < generator.choice([0, 0, 0.2, 0.5])] = np.inf
    if generator.random() < 0.5:
        matrix = np.triu(matrix) + np.triu(matrix, 1).T
    start, end = (int(generator.integers(size)) if generator.random() < 0.4 else None for _ in range(2))
    return formicary.TSP(matrix=matrix, start=start, end=end, open_path=bool(generator.random() < 0.5))


def planted_cycle(size, seed, one_way=True):
    """A matrix with a cycle through all cities, two more edges for each, and no others."""
    generator = np.random.default_rng(seed)
    order, matrix = generator.permutation(size), np.full((size, size), np.inf)
    for heads in (np.roll(order, -1), *generator.integers(size, size=(2, size))):
        matrix[order, heads] = generator.integers(1, 100, size)
    return matrix if one_way else np.minimum(matrix, matrix.T)
