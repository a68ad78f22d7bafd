import gzip
from pathlib import Path

import numpy as np
import pytest

import formicary
from benchmarks import oracle
from formicary import InputError, data
from formicary.envs.formats import files
from formicary.envs.tsp.costs import edge_lengths
from tests.support import CASES, read, third_party


def test_every_instance_loads_and_every_optimal_tour_has_its_published_length():
    folder, tours = third_party("berlin52").parent, 0
    published = dict(line.split(",") for line in (folder / "optima.csv").read_text().split()[1:])
    assert {path.name for path in folder.glob("*tsp")} == {*published, "linhp318.tsp"}
    for name, optimum in published.items():
        problem = formicary.load(folder / name)
        assert problem.optimum == int(optimum)
        if (tour := (folder / name).with_suffix(".opt.tour")).exists():
            assert problem.length(formicary.load_tour(tour)) == int(optimum)
            tours += 1
    assert tours == len(list(folder.glob("*.tour")))


def test_linhp318_is_solved_with_its_fixed_edge():
    problem = formicary.load(third_party("linhp318"))
    result = formicary.solve(problem, colonies=1, target=problem.optimum, iterations=100)
    # TSPLIB gives the length of the path that is left without that edge.
    assert oracle.tour_length(problem, result.tour) - oracle.distance(problem, 0, 213) == 41345


@pytest.mark.parametrize(
    ("kind", "length"),
    [("EUC_3D", 13), ("MAN_3D", 20), ("MAX_3D", 12), ("MAN_2D", 8), ("MAX_2D", 4)],
)
def test_the_types_for_other_norms_and_for_space(kind, length):
    rows = "1 0 0 0\n2 3.3 4.3 12" if "3D" in kind else "1 0 0\n2 3.3 4.3"
    problem = read(f"DIMENSION: 2\nEDGE_WEIGHT_TYPE: {kind}\nNODE_COORD_SECTION\n{rows}\nEOF", ".tsp")
    assert problem.legs([0, 1]).tolist() == [length] * 2


@pytest.mark.parametrize("name", ["gr229", "gr137", "att48", "ulysses22"])
def test_every_distance_follows_the_published_formula(name):
    problem = formicary.load(third_party(name))
    tails, heads = np.triu_indices(problem.cities, 1)
    expected = [oracle.distance(problem, a, b) for a, b in zip(tails, heads, strict=True)]
    assert edge_lengths(problem.costs, tails, heads).tolist() == expected


def test_an_optimum_goes_with_the_content_and_not_the_name():
    text = third_party("berlin52").read_text()
    Path("renamed.tsp").write_text(text.replace("berlin52", "other"))
    Path("berlin52.tsp").write_text(text.replace("565.0", "566.0"))
    assert formicary.load("renamed.tsp").optimum == 7542
    assert formicary.load("berlin52.tsp").optimum is None
    assert formicary.load("renamed.tsp", distance="euclidean").optimum is None


@pytest.mark.parametrize("side", ["UPPER", "LOWER"])
@pytest.mark.parametrize("diagonal", ["", "DIAG_"])
@pytest.mark.parametrize("order", ["ROW", "COL"])
def test_every_triangle_layout(side, diagonal, order):
    matrix = np.random.default_rng(0).integers(1, 99, (5, 5))
    matrix = np.triu(matrix, 1) + np.triu(matrix, 1).T
    cells = [(a, b) if order == "ROW" else (b, a) for a in range(5) for b in range(5)]
    kept = [
        (row, column)
        for row, column in cells
        if (diagonal if row == column else (row < column) == (side == "UPPER"))
    ]
    header = "DIMENSION: 5\nEDGE_WEIGHT_TYPE: EXPLICIT\n"
    header += f"EDGE_WEIGHT_FORMAT: {side}_{diagonal}{order}\nEDGE_WEIGHT_SECTION\n"
    Path("a.tsp").write_text(header + " ".join(str(matrix[cell]) for cell in kept))
    assert np.array_equal(formicary.load("a.tsp").matrix, matrix)


@pytest.mark.parametrize(
    "change",
    [
        str.lower,
        lambda text: "My cities\n\n" + text,
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r"),
    ],
)
def test_harmless_changes_give_the_same_cities(change):
    Path("a.tsp.gz").write_bytes(gzip.compress(change((CASES / "headers.tsp").read_text()).encode()))
    assert np.array_equal(
        formicary.load("a.tsp.gz").coordinates, formicary.load(CASES / "headers.tsp").coordinates
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2.13000e+02", "2.1x", r"a.tsp: line 9: '2.1x' .* not a number"),
        ("0002", "0001", "city 1 more than once"),
        ("EUC_2D", "XRAY1", "XRAY1"),
        ("TYPE : TSP", "TYPE : CVRP", "CVRP"),
        (":8", ":99999999999", "more than the limit"),
        ("2.13000e+02", "nan", "city 1 is at"),
    ],
)
def test_damage_is_named(old, new, message):
    Path("a.tsp").write_text((CASES / "headers.tsp").read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        formicary.load("a.tsp")


def test_a_file_that_unpacks_to_too_much_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10_000)
    Path("a.tsp.gz").write_bytes(gzip.compress(b" " * 20_000))
    with pytest.raises(InputError, match="unpacked bytes"):
        formicary.load("a.tsp.gz")


def test_the_bundled_problems_load():
    assert formicary.load().name == data.DEFAULT_PROBLEM
    rooms = formicary.load("rooms")
    assert (rooms.cells.shape, rooms.goals.sum(), rooms.zones.max()) == ((20, 29), 3, 3)


def test_tours_use_the_files_own_city_numbers():
    Path("a.tsp").write_text(
        "DIMENSION: 4\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n3 3 4\n2 3 0\n4 0 4\n"
    )
    Path("a.tour").write_text("TOUR_SECTION\n1 2 3 4 -1")
    result = formicary.solve("a.tsp")
    assert result.problem.length(formicary.load_tour("a.tour", result.problem)) == result.length == 14
    result.write_tour("b.tour")
    assert formicary.load_tour("b.tour", result.problem).tolist() == result.tour
