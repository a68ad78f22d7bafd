import subprocess
import sys

import networkx
import numpy as np
import pandas
import pytest
from scipy import sparse

import formicary
from formicary import InputError
from tests.support import CASES

TABLES = [
    *("customers", "prefixed_columns", "region_first", "latlon", "small_numbers", "pairs", "numbered_table"),
    *("numbered_points", "one_triangle", "py_labelled_frame", "py_reordered_frame"),
]
RING = np.array([[0, 1, 0, 4], [5, 0, 2, 0], [0, 0, 0, 3], [7, 0, 0, 0]])


@pytest.mark.parametrize("name", TABLES)
def test_a_frame_gives_the_problem_of_its_file(name):
    path = CASES / f"{name}.csv"
    frame, expected = pandas.read_csv(path), formicary.load(path)
    sources = [frame, frame.convert_dtypes()]
    if frame.dtypes.iloc[0].kind not in "if":
        sources.append(
            frame.set_index(frame.columns[0]).rename_axis(
                None if "Unnamed" in frame.columns[0] else frame.columns[0]
            )
        )
    if expected.matrix is None and name != "numbered_points":
        sources += [frame.to_dict("list"), frame.to_dict("records"), frame.to_records(index=False)]
    for problem in map(formicary.load, sources):
        for field in ("coordinates", "matrix", "metric", "city_names"):
            assert np.array_equal(getattr(problem, field), getattr(expected, field)), field


def test_numbers_that_label_a_frame_or_a_graph_are_names():
    frame = pandas.DataFrame(RING + 9, index=[4, 3, 2, 1], columns=[4, 3, 2, 1])
    problem = formicary.load(frame[[1, 2, 3, 4]], start=1)
    assert (problem.start, problem.matrix[0].tolist()) == (3, [0, 10, 9, 13])
    graph = networkx.grid_2d_graph(2, 3)
    networkx.set_edge_attributes(graph, 2, "length_km")
    result = formicary.solve(graph, start=(1, 1))
    assert (result.names[0], result.length, result.unit) == ("(1, 1)", 12, "km")


def test_every_way_to_leave_edges_out_gives_one_matrix():
    expected = np.where(RING, RING, np.inf)
    np.fill_diagonal(expected, 0)
    np.save("a.npy", expected)
    triples = [(a, b, RING[a, b]) for a, b in zip(*RING.nonzero(), strict=True)]
    parallel = networkx.from_numpy_array(RING, create_using=networkx.MultiDiGraph)
    parallel.add_edge(0, 1, weight=50)
    for source in (
        *(sparse.csr_array(RING), sparse.lil_matrix(RING), np.ma.masked_equal(RING, 0), "a.npy", parallel),
        *(
            triples,
            np.array(triples),
            [(f"c{a}", f"c{b}", length) for a, b, length in sorted(triples, key=max)],
        ),
        formicary.TSP(matrix=np.ma.masked_equal(RING, 0)),
    ):
        problem = formicary.load(source)
        order = np.argsort(problem.city_names or range(4))
        assert np.array_equal(problem.matrix[np.ix_(order, order)], expected), source


def test_dicts_and_frames_with_unusual_keys():
    points, names = [(1, 2), (3, 4), (5, 9)], (10, 20, 30)
    frame = pandas.DataFrame(points, pandas.Index(names, name="id"))
    for source in (
        dict(zip(names, points, strict=True)),
        {name: {"x": x, "y": y} for name, (x, y) in zip(names, points, strict=True)},
        frame,
        frame.set_axis(["x", "y"], axis=1).assign(region="a").set_index("region", append=True),
    ):
        problem = formicary.load(source)
        assert (problem.coordinates.tolist(), problem.city_names) == (
            [list(each) for each in points],
            ("10", "20", "30"),
        )
    square = [[0, 5, 6], [5, 0, 7], [6, 7, 0]]
    for source in (
        {"A": {"B": 5, "C": 6}, "B": {"C": 7}},
        list(networkx.from_numpy_array(np.array(square)).edges(data=True)),
        [(1, 2, 5), (1, 3, 6), (2, 3, 7)],
        pandas.DataFrame(square, columns=list("012"))[["2", "0", "1"]],
    ):
        assert formicary.load(source).matrix.tolist() == square


def test_a_stored_zero_is_a_free_edge_and_a_triangle_is_mirrored():
    upper = sparse.coo_array(([0, 2, 3], ([0, 0, 1], [1, 2, 2])), shape=(3, 3))
    assert formicary.load(upper).matrix.tolist() == [[0, 0, 2], [0, 0, 3], [2, 3, 0]]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.triu(np.arange(16).reshape(4, 4), 1), "one side of the diagonal"),
        (np.random.default_rng(0).random((6, 4)), "expected points"),
        (pandas.DataFrame({"x": [1, 2], "y": [3, np.nan]}), "row 2, column 'y'"),
        (pandas.DataFrame({"x": [1, 2], "y": [3, 4], "depth": [5, 6]}), "'depth'"),
        (np.ma.masked_equal([[1, 2], [3, 0], [5, 6]], 0), "square matrix"),
        (networkx.cycle_graph(4), "attribute such as weight"),
        ([("a", "b", 1), ("b", "c")], "3 values"),
        ({"x": 1, "y": 2}, "a dict must"),
    ],
)
def test_an_unclear_object_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        formicary.load(source)


def test_a_pickle_in_an_npy_file_is_not_loaded():
    np.save("a.npy", np.array([[{}, {}]]))
    with pytest.raises(InputError, match="no array of numbers"):
        formicary.load("a.npy")


def test_pandas_and_networkx_are_not_needed():
    script = "import formicary, sys; formicary.load([('a', 1, 2)]);"
    script += "print({'pandas', 'networkx'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
