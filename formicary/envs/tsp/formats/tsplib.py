"""TSPLIB files (Reinelt, 1991): instances and tours."""

import re
from collections.abc import Sequence

import numpy as np

from formicary.core.checks import Array, InputError, at_most
from formicary.envs.tsp.checks import MAX_CITIES, MAX_MATRIX_CITIES
from formicary.envs.tsp.problem import TSP

_METRICS = {"CEIL_2D": "ceiling", "ATT": "att", "GEO": "geo"} | {
    f"{kind}_{axes}D": metric
    for kind, metric in (("EUC", "rounded"), ("MAN", "rounded-manhattan"), ("MAX", "rounded-chebyshev"))
    for axes in (2, 3)
}
# Whether a layout fills the upper triangle row by row, and whether it includes the diagonal.
_TRIANGLES = {
    "UPPER_ROW": (True, False),
    "LOWER_COL": (True, False),
    "UPPER_DIAG_ROW": (True, True),
    "LOWER_DIAG_COL": (True, True),
    "LOWER_ROW": (False, False),
    "UPPER_COL": (False, False),
    "LOWER_DIAG_ROW": (False, True),
    "UPPER_DIAG_COL": (False, True),
}
_SECTIONS = (
    "NODE_COORD_SECTION",
    "EDGE_WEIGHT_SECTION",
    "DISPLAY_DATA_SECTION",
    "FIXED_EDGES_SECTION",
    "TOUR_SECTION",
)
_HEEDED = ("TYPE", "DIMENSION", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT")
_REMARKS = (
    "NAME",
    "COMMENT",
    "DISPLAY_DATA_TYPE",
    "BEST_KNOWN",
    "OPTIMUM",
    "OPTIMAL_VALUE",
    "AUTHOR",
    "SOURCE",
    "DATE",
)
#: Keywords that would make it another problem, and the values with which they do not.
_NEUTRAL = {
    "SALESMEN": ("1",),
    "VEHICLES": ("1",),
    "SCALE": ("1",),
    "NODE_COORD_TYPE": ("TWOD_COORDS", "THREED_COORDS", "NO_COORDS"),
}
_KEYWORD = re.compile(r"^[^\S\n]*(?!(?:inf|infinity|nan)\b)([A-Z]\w*)[^\S\n]*(:?)", re.I | re.M)
_SIGN_OF_FORMAT = re.compile(r"^[^\S\n]*(DIMENSION[^\S\n]*(:|\d+\s*$)|[A-Z_]+_SECTION\b)", re.I | re.M)
_CHARACTERS_AT_ONCE = 1 << 22


def looks_like_tsplib(text: str) -> bool:
    return _SIGN_OF_FORMAT.search(text, 0, 100_000) is not None


def _is_prose(word: str, colon: bool, rest: str, after_keyword: bool, in_section: bool) -> bool:
    """Whether a line that begins with a word is a title, or the rest of a comment."""
    key = word.upper()
    if in_section or key == "EOF" or key.endswith("_SECTION"):
        return False
    if key in (*_HEEDED, *_REMARKS, *_NEUTRAL):
        return not colon and " " in rest
    shouted = word.isupper() and (colon or rest.isdecimal() or "_" in word)
    return not (shouted or (after_keyword and (colon or rest.isdecimal())))


class Document:
    """A file's ``KEY: value`` lines, and where each section's numbers lie."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.header: dict[str, str] = {}
        self.sections: dict[str, tuple[int, int]] = {}
        section, begun = None, 0
        for match in _KEYWORD.finditer(text):
            key, end = match[1].upper(), text.find("\n", match.end())
            value = text[match.end() : end if end >= 0 else None].strip()
            if _is_prose(match[1], bool(match[2]), value, bool(self.header), bool(section)):
                continue
            if section:
                self.sections[section] = (begun, match.start())
            section, begun = key if key.endswith("_SECTION") else None, match.end()
            if key == "EOF":
                return
            if section in self.sections or (key not in _REMARKS and self.header.get(key, value) != value):
                raise InputError(f"line {self.line(begun)}: a second {key}")
            if not section:
                self.header[key] = value
        if section:
            self.sections[section] = (begun, len(text))

    def refuse_unknown(self, *heeded: str) -> None:
        known = (*_HEEDED, *_REMARKS, *_SECTIONS, *heeded)
        for key in (*self.header, *self.sections):
            if key not in known and self.word(key) not in _NEUTRAL.get(key, ()):
                said = f"{key} {self.header.get(key, '')[:40]}".strip()
                raise InputError(f"{said!r} is not supported, and ignoring it could solve another problem")

    def line(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def word(self, key: str, default: str = "") -> str:
        return (self.header.get(key, "").upper().split() or [default])[0]

    def dimension(self) -> int:
        word = self.word("DIMENSION")
        if not re.fullmatch(r"0*[1-9][0-9]{0,17}", word):
            raise InputError(f"DIMENSION must be a positive whole number, not {word!r}")
        return int(word)

    def numbers(self, section: str) -> Array:
        if section not in self.sections:
            raise InputError(f"there is no {section}")
        begin, end = self.sections[section]
        blocks = [np.zeros(0)]
        while begin < end:
            # In blocks, since a list of all the words would take ten times the memory.
            stop = self.text.find("\n", begin + _CHARACTERS_AT_ONCE, end) + 1 or end
            try:
                blocks.append(np.array(self.text[begin:stop].split(), np.float64))
            except ValueError:
                for word in re.compile(r"\S+").finditer(self.text, begin, stop):
                    try:
                        float(word[0])
                    except ValueError:
                        place = f"line {self.line(word.start())}"
                        raise InputError(f"{place}: {word[0][:40]!r} in {section} is not a number") from None
                raise
            begin = stop
        return np.concatenate(blocks)

    def nodes(self, section: str) -> Array:
        """A row for each city: its number and its coordinates."""
        in_space = self.word("EDGE_WEIGHT_TYPE").endswith("_3D") or (
            self.word("EDGE_WEIGHT_TYPE") == "EXPLICIT" and self.word("NODE_COORD_TYPE") == "THREED_COORDS"
        )
        width = 4 if in_space and section == "NODE_COORD_SECTION" else 3
        values, cities = self.numbers(section), self.dimension()
        if len(values) != width * cities:
            raise InputError(
                f"DIMENSION promises {cities} cities, each a number and {width - 1} coordinates, "
                f"but {section} holds {len(values) / width:.10g}"
            )
        rows = values.reshape(cities, width)
        labels, counts = np.unique(rows[:, 0], return_counts=True)
        if len(labels) < cities:
            raise InputError(f"{section} lists city {labels[counts.argmax()]:.10g} more than once")
        return rows

    def matrix(self) -> Array:
        cities, layout = self.dimension(), self.word("EDGE_WEIGHT_FORMAT")
        if layout != "FULL_MATRIX" and layout not in _TRIANGLES:
            raise InputError(f"EDGE_WEIGHT_FORMAT {layout!r} is not FULL_MATRIX or {', '.join(_TRIANGLES)}")
        upper, diagonal = _TRIANGLES.get(layout, (True, True))
        expected = cities**2 if layout == "FULL_MATRIX" else cities * (cities + (1 if diagonal else -1)) // 2
        values = self.numbers("EDGE_WEIGHT_SECTION")
        if len(values) != expected:
            raise InputError(
                f"DIMENSION {cities} and {layout} need {expected} numbers, "
                f"but EDGE_WEIGHT_SECTION holds {len(values)}"
            )
        if layout == "FULL_MATRIX":
            return values.reshape(cities, cities)
        lower = np.tri(cities, k=0 if diagonal else -1, dtype=bool)
        matrix = np.zeros((cities, cities))
        matrix[lower.T if upper else lower] = values
        return matrix + matrix.T


def refuse_oversized(head: str) -> None:
    """By the start of a file, before the rest is read."""
    document = Document(head[: head.rfind("\n", 0, 100_000) + 1])
    if "DIMENSION" in document.header:
        explicit = document.word("EDGE_WEIGHT_TYPE") == "EXPLICIT"
        at_most(
            "cities" + " in a matrix" * explicit,
            document.dimension(),
            MAX_MATRIX_CITIES if explicit else MAX_CITIES,
        )


def parse_instance(text: str, name: str) -> TSP:
    document = Document(text)
    kind = document.word("TYPE", "TSP")
    if kind not in ("TSP", "ATSP"):
        raise InputError(f"TYPE is {kind}, but only TSP, ATSP and CVRP instances can be solved")
    document.refuse_unknown()
    return cities_in(document, name)


def cities_in(document: Document, name: str) -> TSP:
    problem = _without_fixed_edges(document, name)
    if "FIXED_EDGES_SECTION" not in document.sections:
        return problem
    ends = document.numbers("FIXED_EDGES_SECTION")
    ends = ends[:-1] if -1 in ends[-1:] else ends
    labels = 1 + np.arange(problem.cities) if problem.node_numbers is None else problem.node_numbers
    if len(ends) % 2 or not np.isin(ends, labels).all():
        raise InputError("FIXED_EDGES_SECTION must hold pairs of the cities' numbers, and then -1")
    return problem.replace(fixed_edges=positions(ends, labels).reshape(-1, 2))


def _without_fixed_edges(document: Document, name: str) -> TSP:
    weights = document.word("EDGE_WEIGHT_TYPE")
    if weights == "EXPLICIT":
        drawn = [each for each in ("DISPLAY_DATA_SECTION", "NODE_COORD_SECTION") if each in document.sections]
        nodes = document.nodes(drawn[0]) if drawn else None
        return TSP(None if nodes is None else nodes[nodes[:, 0].argsort(), 1:], document.matrix(), name=name)
    if weights not in _METRICS:
        raise InputError(f"EDGE_WEIGHT_TYPE {weights!r} is not EXPLICIT, {', '.join(_METRICS)}")
    if "EDGE_WEIGHT_SECTION" in document.sections:
        raise InputError(
            f"there is an EDGE_WEIGHT_SECTION, but EDGE_WEIGHT_TYPE is {weights} and not EXPLICIT"
        )
    nodes = document.nodes("NODE_COORD_SECTION")
    numbers = None if np.array_equal(nodes[:, 0], 1 + np.arange(len(nodes))) else nodes[:, 0].copy()
    return TSP(nodes[:, 1:], metric=_METRICS[weights], name=name, node_numbers=numbers)


def parse_tour(text: str, node_numbers: Array | None = None) -> Array:
    """The first tour of a file, zero-based in the order of the instance's file."""
    values = Document(text).numbers("TOUR_SECTION")
    return positions(values[: np.append(values == -1, True).argmax()], node_numbers)


def positions(values: Array, node_numbers: Array | None) -> Array:
    """Where some city numbers, counted from 0 or from 1 unless they are given, stand in their file."""
    if node_numbers is not None:
        rows = {number: city for city, number in enumerate(node_numbers.tolist())}
        return np.array([rows.get(number, -1) for number in values.tolist()], np.int64)
    if not len(values) or not ((values >= 0) & (values <= MAX_CITIES) & (values == np.floor(values))).all():
        raise InputError("a tour must list whole city numbers")
    return values.astype(np.int64) - int(values.min() > 0)


def format_tour(problem: TSP, tour: Sequence[int]) -> str:
    numbers = np.add(tour, 1) if problem.node_numbers is None else problem.node_numbers[list(tour)]
    header = [
        f"NAME: {' '.join(problem.name.split())}",
        "TYPE: TOUR",
        f"DIMENSION: {len(tour)}",
        "TOUR_SECTION",
    ]
    return "\n".join([*header, *(f"{number:.17g}" for number in numbers.tolist()), "-1", "EOF", ""])
