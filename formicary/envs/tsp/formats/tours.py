"""Reading a tour: TSPLIB's, Concorde's, one that formicary wrote, or a list of numbers or names."""

import itertools
import json
from collections.abc import Iterator

import numpy as np

from formicary.core.checks import Array, InputError
from formicary.envs.formats.rows import split_rows, text_rows
from formicary.envs.tsp.checks import tidy_name
from formicary.envs.tsp.formats import tsplib
from formicary.envs.tsp.formats.matrices import order_of
from formicary.envs.tsp.problem import TSP


def _lists(text: str) -> Iterator[list[str]]:
    """The ways in which a file may list cities: by line, in a column, or in a row."""
    tables = ([row.cells for row in split_rows(text, mark)] for mark in ",;\t" if mark in text)
    for listed in itertools.chain(
        (
            [each.strip() for each in text.strip().split(mark) if each.strip()]
            for mark in ("\n", "->", *",;>\t", None)
        ),
        (list(column) for rows in tables for column in itertools.islice(zip(*rows, strict=False), 50)),
    ):
        for body in (listed, listed[1:]):
            yield body[:-1] if len(body) > 1 and body[0] == body[-1] else body


def _whole_numbers(words: list[str]) -> Array:
    if not all(word.isdecimal() and len(word) < 10 for word in words):
        raise InputError("the cities of a tour must be whole numbers")
    return np.array(list(map(int, words)), np.int64)


def _from_json(text: str) -> Array:
    try:
        content = json.loads(text)
        return _whole_numbers(list(map(str, content["tour"] if isinstance(content, dict) else content)))
    except ValueError, KeyError, RecursionError:
        raise InputError(
            "expected JSON with a list of zero-based cities, alone or under the key tour"
        ) from None


def parse_tour(text: str, problem: TSP | None) -> Array:
    numbers, names = (problem.node_numbers, problem.city_names) if problem else (None, None)
    if tsplib.looks_like_tsplib(text):
        return tsplib.parse_tour(text, numbers)
    if text.lstrip().startswith(("{", "[")):
        return _from_json(text)
    rows = [row.cells for row in text_rows(text)[0]]
    words = text.replace(",", " ").replace(";", " ").split()
    if not (rows and words):
        raise InputError("the file is empty")
    header = [cell.lower() for cell in rows[0]]
    if "city" in header:
        cities = [cell for row in rows[1:] for cell in row[header.index("city") :][:1]]
        if cities and all(map(str.isdecimal, cities)) and ("0" in cities or not names):
            return _whole_numbers(cities)
    if rows[0][:1] * 2 == rows[0] == [str(len(rows) - 1)] * 2 and len(rows[-1]) == 3:
        return _whole_numbers([row[0] for row in rows[1:]])  # Concorde's list of edges
    if words[:1] == [str(len(words) - 1)] and "0" in words and not (problem and problem.cities == len(words)):
        return _whole_numbers(words[1:])  # Concorde's count and cities
    orders = (
        [order_of(names, listed) for listed in _lists(text) if len(listed) == len(names)] if names else []
    )
    if fitting := list(
        filter(None, orders)
    ):  # a column that counts the stops fits cities called 1, 2, 3, too
        return np.array(next((order for order in fitting if order != sorted(order)), fitting[0]))
    if all(map(str.isdecimal, words[:-1])) and words[-1].removeprefix("-").isdecimal():
        return tsplib.positions(
            _whole_numbers(words[:-1] if words[-1] in ("-1", words[0]) and words[1:] else words), numbers
        )
    if not names:
        raise InputError("expected the numbers of the cities, since the problem has no names")
    known = {name.casefold() for name in names}
    listed = max(_lists(text), key=lambda each: len(known.intersection(map(str.casefold, each))))
    strangers = [name for name in listed if tidy_name(name).casefold() not in known]
    cause = (
        f"no city is called {strangers[-1]!r}"
        if strangers
        else f"it names {len(set(listed))} in {len(listed)} places"
    )
    raise InputError(f"a tour must name each of the {len(names)} cities once, but {cause}")
