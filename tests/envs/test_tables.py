"""Each layout of a table, in every way of saving it, and what is refused by name."""

import csv
import gzip
import json
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import formicary
from formicary import InputError
from tests.support import CASES, read

NAMES = ["Dépôt", "Müller & Söhne", "Señora, Ana", "Œuvre", "Søren", "Île", "Žižek", "Ålund", "Façade"]


def save(rows, way):
    kind, separator, encoding, mark = way
    if kind == "xlsx":
        book = openpyxl.Workbook()
        for row in [["Round 7"], [], *rows]:
            book.active.append([None, *(None if cell == "" else cell for cell in row)])
        book.create_sheet("Empty")
        book.save("a.xlsx")
        return "a.xlsx"
    rows = [
        [str(cell).replace(".", mark) if isinstance(cell, float) else cell for cell in row] for row in rows
    ]
    with (gzip.open if kind.endswith("gz") else open)(
        f"a.{kind}", "wt", encoding=encoding, newline=""
    ) as file:
        csv.writer(file, delimiter=separator).writerows([["Round for Monday"], [], *rows, [""] * 3])
    return f"a.{kind}"


WAYS = [
    ("csv", ",", "utf-8", "."),
    ("csv", ";", "cp1252", ","),
    ("txt", "\t", "utf-16", ","),
    ("csv.gz", "|", "utf-8-sig", "."),
    ("xlsx", "", "", ""),
]


def layouts(size, generator):
    """By name: the rows, and the fields of the problem that they state."""
    names, numbers = NAMES[:size], list(range(size))
    points = (generator.random((size, 2)) * 80).round(4).tolist()
    matrix = ((generator.random((size, size)) * 90 + 1).round(2) * (1 - np.eye(size))).tolist()
    mirrored = (np.triu(matrix) + np.triu(matrix).T).tolist()
    order = generator.permutation(size).tolist()
    lower = [[cell if b <= a else "" for b, cell in enumerate(row)] for a, row in enumerate(mirrored)]
    upper = [[cell if b > a else "-" for b, cell in enumerate(row)] for a, row in enumerate(mirrored)]

    def beside(*columns):
        return [
            [cell for part in row for cell in (part if isinstance(part, list) else [part])]
            for row in zip(*columns, strict=True)
        ]

    flat, globe = (
        {"coordinates": points},
        {"coordinates": points, "metric": "great-circle", "city_names": names},
    )
    whole, half = {"matrix": matrix, "city_names": names}, {"matrix": mirrored, "city_names": names}
    return {
        "bare points": (points, flat | {"city_names": None}),
        "counted points": ([[size], *points], flat),
        "numbered points": (beside([10 * each + 10 for each in numbers], points), flat),
        "named points": (beside(points, names), flat | {"city_names": names}),
        "pandas points": ([["", 0, 1], *beside(numbers, points)], flat),
        "flat heights": (
            [["X [mm]", "Y [mm]", "Z [mm]"], *beside(points, [2] * size)],
            flat | {"unit": "mm"},
        ),
        "prefixes": ([["shopId", "shopName", "GPS_Lat", "GPS_Long"], *beside(numbers, names, points)], globe),
        "regions": (
            [["Country name", "Kunde", "Latitude (°)", "lng"], *beside(["DE"] * size, names, points)],
            globe,
        ),
        "bare matrix": (matrix, {"matrix": matrix, "city_names": None}),
        "shaped matrix": ([[size, size], *matrix], {"matrix": matrix, "city_names": None}),
        "pandas matrix": ([numbers, *matrix], {"matrix": matrix, "city_names": None}),
        "shuffled columns": (
            [["km", *(names[b] for b in order)], *beside(names, [[row[b] for b in order] for row in matrix])],
            whole | {"unit": "km"},
        ),
        "postcodes": (
            [["Town", "Postcode", *names], *beside(names, [80331 + each for each in numbers], matrix)],
            whole,
        ),
        "lower triangle": (beside(names, lower), half),
        "upper triangle": ([["", *names], *beside(names, upper)], half),
        "no diagonal": ([row[:a] for a, row in enumerate(mirrored)], {"matrix": mirrored}),
        "mileage chart": (
            [["", *names[:-1]], *beside(names, [row[:a] for a, row in enumerate(mirrored)])[1:]],
            half,
        ),
        "pairs once": (
            [
                ["Origin", "Destination", "Miles"],
                *([names[a], names[b], mirrored[a][b]] for b in numbers for a in range(b)),
            ],
            half | {"unit": "mi"},
        ),
        "all pairs": ([[names[a], names[b], matrix[a][b]] for a in numbers for b in numbers], whole),
        "numbered pairs": (
            [[a + 1, b + 1, matrix[a][b]] for a in numbers for b in numbers if a != b],
            {"matrix": matrix},
        ),
    }


@pytest.mark.parametrize("way", WAYS, ids=lambda way: f"{way[0]} {way[2]}")
@pytest.mark.parametrize("layout", layouts(4, np.random.default_rng(0)))
def test_every_layout_in_every_way_of_saving(layout, way):
    for size in (4, 5, 9):
        rows, expected = layouts(size, np.random.default_rng(size))[layout]
        problem = formicary.load(save(rows, way))
        for field, value in expected.items():
            assert np.asarray(getattr(problem, field)).tolist() == value, (size, field)


@pytest.mark.parametrize(
    "text",
    [
        "0 5 6 7\n0 8 9\n0 4\n0\n",
        "5 6 7\n8 9\n4\n",
        "4\n0\n5 0\n6 8 0\n7 9 4 0\n",
        "My four towns\n  a b c d\na 0 5 6 7\nb 5 0 8 9\nc 6 8 0 4\nd 7 9 4 0\n",
        "4 6\n0 1 5\n0 2 6\n0 3 7\n1 2 8\n1 3 9\n2 3 4\n",
    ],
)
def test_matrices_between_spaces(text):
    assert read(text, ".txt").matrix.tolist() == [[0, 5, 6, 7], [5, 0, 8, 9], [6, 8, 0, 4], [7, 9, 4, 0]]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x,y,Elevation (m)\n1,2,3\n4,5,6\n", {}, "'Elevation \\(m\\)' is a third coordinate"),
        ("1.5,2,3\n4,5,6\n7,8,9\n1,2,4\n", {}, "third coordinate"),
        ("name,lat,lon,demand\na,1,2,3\nb,4,5,6\n", {}, "'demand' looks like a constraint"),
        ("x,y,earliest,latest\n1,2,8:00,9:00\n4,5,,\n", {}, "'earliest' looks like a constraint"),
        ("pickup_lat,pickup_lon,drop_lat,drop_lon\n1,2,3,4\n", {}, "more than one pair"),
        ("x (km),y (m)\n1,2\n3,4\n", {}, "the same unit"),
        ("lat_rad,lon_rad\n1,2\n0.3,0.4\n", {}, "degrees"),
        ("north,east\n1,2\n3,4\n5,7\n", {}, "under 'north', 'east'"),
        ("1,2\nx,y\n3,4\n5,6\n", {}, "line 1 holds data"),
        ("5\n1 2\n3 4\n5 7\n", {}, "promises 5 cities, but there are 3"),
        ("3 2\n1 2\n3 4\n5 7\n", {}, "line 1 could be a city or the shape"),
        ("0,1\n1.5,2\n3,4\n", {}, "line 1 could be a city"),
        ("id,east,north\n1,5,7\n2,8,9\n3,4,6\n", {}, "under 'id', 'east', 'north'"),
        ("x,y\n1,2\n#N/A,#N/A\n5,9\n", {}, "'#N/A' is not a number"),
        ("Latitude,Longitude (W)\n1,2\n", {}, "north and east"),
        (",a,b,c\na,0,1,2\nb,1,0,3\n", {}, "'c' has no row"),
        ("0,1,2\n1,0,\n2,3,0\n", {}, "row 2, column 3 is blank"),
        (",a,b,c\na,0,1,2\nb,1,0,3\nd,2,3,0\n", {}, "labels of the columns are not those of the rows"),
        ("from,to,km,minutes\na,b,1,2\n", {}, "all but one of 'km', 'minutes'"),
        ("from,to,km\na,b,1\nb,a,2\na,b,3\n", {}, "from 'a' to 'b' has the length both 1 and 3"),
        ("from,to,km\na,b,1\nb,c,1\nc,d,1\nd,a,1\n", {}, "--directed or --undirected"),
        ("from,to,km,oneway\na,b,1,yes\n", {}, "'oneway' looks like a constraint"),
        ("x,y\n1,2\n", {"names": "who"}, "no column 'who'"),
        ("x,y\n1,2\n", {"ignore": "z"}, "no column 'z'"),
        ("x,y\n1,2\n", {"sheet": "One", "directed": True}, "sheet and directed has no meaning"),
        ("version 1\n0\tden.map\t8\t8\t1\t1\t2\t2\t1.4\n", {}, "Moving AI scenario"),
        ('<?xml version="1.0"?><gpx/>', {}, "XML"),
    ],
)
def test_what_could_change_the_problem_is_refused_by_name(text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


ONE_WAY = [[0, 5, 6], [4, 0, 7], [8, 9, 0]]
POINTS = [[10, 20], [30, 41], [52, 9], [7, 1]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("City 1,City 2,City 3\n0,5,6\n4,0,7\n8,9,0\n", ONE_WAY),
        ("# distances from A to B\n0 5 6\n4 0 7\n8 9 0\n", ONE_WAY),
        (",2,1,0\n0,6,5,0\n1,7,0,4\n2,0,9,8\n", ONE_WAY),
        (",1.0,2.0,3.0\n01,0,5,6\n02,4,0,7\n03,8,9,0\n", ONE_WAY),
        ("1 2 3\n1 0 5 6\n2 4 0 7\n3 8 9 0\n", ONE_WAY),
        ("Week,12\n#,C,B,A,note\nA,6,5,0,old\nB,7,0,4,\nC,0,9,8,new\n", ONE_WAY),
        (",Depot,1,2\nDepot,,5,6\n1,4,,7\n2,8,9,\n", ONE_WAY),
        (",1,2\n1,0,5\n2,7,0\n", [[0, 5], [7, 0]]),
        ("inf,5\n7,inf\n", [[0, 5], [7, 0]]),
        ("i,j,cost\n1,2,5\n1,3,6\n2,3,7\n", [[0, 5, 6], [5, 0, 7], [6, 7, 0]]),
        (
            "from_name,from_id,to_id,to_name,km\n#4,1,2,B,5\n#4,1,3,C,6\nB,2,3,C,7\n",
            [[0, 5, 6], [5, 0, 7], [6, 7, 0]],
        ),
        ("10,0 20,0\n30,0 41,0\n52,0 9,0\n7,0 1,0\n", POINTS),
        ("# 4 cities seed 1\n# x y\n1 10 20\n2 30 41\n3 52 9\n4 7 1\n", POINTS),
        ("Depot,10,20\n1,30,41\n2,52,9\n3,7,1\n", POINTS),
        ("#made by hand, in May\n1,A,10,20\n2,B,30,41\n3,C,52,9\n4,D,7,1\n", POINTS),
        ("x,y\n10,20\n#7,8\n30,41\n", POINTS[:2]),
        ("101,10,20\n102,30,41\n103,52,9\n", POINTS[:3]),
        ("x (m),y,z,note\n10,20,0,\n30,41,0.0,average\n", POINTS[:2]),
    ],
)
def test_small_tables_that_resemble_another_layout(text, expected):
    problem = read(text)
    assert (problem.coordinates if problem.matrix is None else problem.matrix).tolist() == expected


def test_options_settle_what_a_table_leaves_open():
    stops = "Shop,Code,x,y,z\nAda,A1,1,2,3\nBea,B2,4,5,6\n"
    assert read(stops, ignore="Z").city_names == ("Ada", "Bea")
    assert read(stops, ignore=["z"], names="code").city_names == ("A1", "B2")
    ring = "from,to,km,minutes\na,b,1,5\nb,c,1,5\nc,d,1,5\nd,a,1,5\n"
    assert [read(ring, ignore="km", directed=each).matrix[1, 0] for each in (True, False)] == [np.inf, 5]


def test_a_workbook_with_several_sheets_needs_a_choice():
    book = openpyxl.Workbook()
    for sheet, cities in ((book.active, 3), (book.create_sheet("Tuesday"), 4)):
        for row in [["x", "y"], *([city, city**2] for city in range(cities))]:
            sheet.append(row)
    book.save("a.xlsx")
    with pytest.raises(InputError, match="'Sheet', 'Tuesday' with --sheet"):
        formicary.load("a.xlsx")
    assert formicary.load("a.xlsx", sheet="Tuesday").cities == 4
    with pytest.raises(InputError, match="workbook cannot be read"):
        read("x,y\n1,2\n", ".xlsx")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_one_odd_name_keeps_its_letters(encoding):
    for name in [*NAMES, "½", "Ærø", "°", "€", "ÉCOLE", "Þór", "×"]:
        Path("a.csv").write_text(f'name,x,y\nTown,0.5,1\n"{name}",2,3\n', encoding)
        assert formicary.load("a.csv").city_names[1] == name


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("FIXED_EDGES :\n1 2\n-1", "FIXED_EDGES"),
        ("SALESMEN 3", "SALESMEN"),
        ("CAPACITY: 40", "CAPACITY"),
        ("Mystery: 7", "MYSTERY"),
        ("TIME_WINDOW_SECTION\n1 0 9", "TIME_WINDOW_SECTION"),
        ("EDGE_WEIGHT_SECTION\n1 2 3", "not EXPLICIT"),
        ("DIMENSION: 4", "a second DIMENSION"),
        ("SALESMEN: 1\nBEST_KNOWN: 12\nCOMMENT: SCALE: 3\n  is what it was\nType your title", None),
    ],
)
def test_no_unknown_tsplib_keyword_passes(line, named):
    text = f"DIMENSION: 3\n{line}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 0\n3 0 4\nEOF\n"
    if named is None:
        assert read(text, ".tsp").length([0, 1, 2]) == 12
    else:
        with pytest.raises(InputError, match=named):
            read(text, ".tsp")


@pytest.mark.parametrize(("text", "suffix"), [("Floor plan\n0,0,1\n1,0,0\n", ".csv"), ("001\n100\n", ".txt")])
def test_with_a_goal_zeros_and_ones_are_a_map(text, suffix):
    for problem in (
        read(text, suffix, goals=[(0, 0)]),
        formicary.load([[0, 0, 1], [1, 0, 0]], goals=[(0, 0)]),
    ):
        assert problem.cells.tolist() == [[2, 0, 1], [1, 0, 0]]


def reply(**more):
    places = [{"location": [10 + city / 10, 48.0]} for city in range(3)]
    table = {"code": "Ok", "durations": [[0, 60, None], [70, 0, 80], [90, 95, 0]]}
    Path("reply.json").write_text(json.dumps(table | {"sources": places, "destinations": places} | more))
    return "reply.json"


def test_a_routing_servers_reply_is_a_problem_or_the_matrix_of_some_stops():
    alone = formicary.solve(reply())
    assert (alone.length, alone.unit, alone.problem.coordinates[1].tolist()) == (230, "s", [48, 10.1])
    stops = "name,lat,lon\nA,48,10\nB,48.001,10.1\nC,48,10.2\n"
    assert formicary.solve(read(stops, matrix=reply())).names == ["A", "B", "C"]
    both = reply(distances=np.ones((3, 3)).tolist())
    assert read(stops, matrix=both, ignore="durations").unit == "m"
    for text in (
        "Address\n1 Elm St\n2 Oak St\n3 Fir St\n",
        "Elm\nOak\nFir\n",
        "name\nElm St 1\nOak St 2\nFir St 3\n",
    ):
        assert read(text, matrix=both, ignore="distances").city_names == tuple(text.splitlines()[-3:])


@pytest.mark.parametrize(
    ("stops", "more", "message"),
    [
        ("lat,lon\n48,10.1\n48,10\n48,10.2\n", {}, "same order"),
        ("lat,lon\n40,-74\n40,-74.1\n40,-74.2\n", {}, "km from its place"),
        ("id,address\nA,x st\nB,y st\n", {}, "2 stops, but the matrix has 3"),
        ("lat,lon\n48,10\n48,10.1\n", {}, "2 stops, but the matrix has 3"),
        ("x,y\n1,1\n", {"distances": [[0]]}, "--ignore durations or --ignore distances"),
        ("x,y\n1,1\n", {"code": "NoTable"}, "NoTable"),
        ("x,y\n1,1\n", {"destinations": [{"location": [0, 0]}]}, "sources are not its destinations"),
    ],
)
def test_a_reply_that_does_not_fit_is_refused(stops, more, message):
    with pytest.raises(InputError, match=message):
        read(stops, matrix=reply(**more))


def test_a_labelled_matrix_is_matched_to_the_stops_by_name():
    stops = "name,x,y\n" + "".join(f"{name},{x},0\n" for x, name in enumerate("GFEDCBA"))
    problem, roads = (
        read(stops, matrix=CASES / "py_reordered_frame.csv"),
        formicary.load(CASES / "py_reordered_frame.csv"),
    )
    assert np.array_equal(problem.matrix, roads.matrix[::-1, ::-1])
    with pytest.raises(InputError, match="labels of the matrix"):
        read(stops.replace("G", "H"), matrix=roads)
