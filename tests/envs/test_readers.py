import contextlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import formicary
from formicary import InputError
from formicary.envs.formats.files import decoded
from formicary.envs.grid.maps import parse_map
from tests.support import CASES, read

POINTS = [[1.5, 2], [1300.25, -4], [5, 6.5]]
MATRIX = [[0, 2, np.inf], [3, 0, 4.5], [5, 6, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,2\n1300.25,-4\n5,6.5",
        "Y\tX\n2\t1.5\n-4\t1300.25\n6.5\t5\n",
        "sep=;\nTitle;;\n;;\nid;X (km);Y (km)\n1;1,5;2\n2;1.300,25;-4\n;;\n3;5;6,5\n",
        'name,x,y\n"a, b",1.5,2\nc,"1,300.25",\N{MINUS SIGN}4\nd, 5 , 6.5\n',
        '"x","y"\n"1,5","2"\n"1 300,25","-4"\n"5","6,5"\n',
        "1.5 2\n1300.25   -4\n5 6.5\n",
        "# made by hand\n1.5,2\n1300.25,-4\n5,6.5\n",
        ",x,y,,\n,1.5,2,,\n,x,y,,\n,1300.25,-4,,\n,5,6.5,,\n",
    ],
)
def test_points_as_people_save_them(text):
    assert read(text).coordinates.tolist() == POINTS


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0,2,inf\n3,0,4.5\n5,6,0\n", None),
        ("Distances\n\n0;2;INF\n3;0;4,5\n5;6;0\n", None),
        (",2,∞\n3,,4.5\n5,6,\n", None),
        (",a,b,c\na,-,2,inf\nb,3,-,4.5\nc,5,6,-\n", ("a", "b", "c")),
        ("from,x,y,z\nx,0,2,inf\ny,3,0,4.5\nz,5,6,0\n", ("x", "y", "z")),
        (",c,a,b\na,inf,0,2\nb,4.5,3,0\nc,0,5,6\n", ("a", "b", "c")),
        ("a,b,c\n0,2,inf\n3,0,4.5\n5,6,0\n", ("a", "b", "c")),
        ("a,0,2,inf\nb,3,0,4.5\nc,5,6,0\n", ("a", "b", "c")),
        (",1,2,3\n1,0,2,inf\n2,3,0,4.5\n3,5,6,0\n", ("1", "2", "3")),
    ],
)
def test_matrices_as_people_save_them(text, names):
    problem = read(text)
    assert (problem.matrix.tolist(), problem.city_names) == (MATRIX, names)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x;y\n1.250;2\n3;4\n", "line 2, column 1: '1.250' could have"),
        ("x;y\n1,5;2.5\n3,5;4\n", "line 2, column 2.*another decimal mark"),
        ("x,y\n1,2\n3,\n", "line 3, column 2: an empty cell"),
        ("x,y\n1,5,2,5\n", "line 2 has more cells"),
        ("name,x,y\na,1,2\nb,3,4\nTotal,4,6\n", "line 4 looks like a total"),
        ("x,y\n(1),2\n", "line 2, column 1"),
        ("x,y\n", "no rows follow"),
        ('x,y,note\n1,2,a\n3,4,"old\n5,6,b\n', "line 3: a quote is never closed"),
        ("0\t950\t1.250\n950\t0\t30\n1.250\t30\t0\n", "'1.250' could have"),
        (",101,102,103\n101,,5,6\n102,5,,7\n103,6,7,\n", "labels or distances"),
        ("a,1,2\nb,3,4\nTotal,4,6\n", "looks like a total"),
        ("x,y,lat,lon\n1,2,3,4\n", "more than one pair"),
        ("lat,lon\n120,10\n", "within ±90"),
        ("0,1,2\n1,0,-3\n2,3,0\n", "row 2, column 3 is -3"),
        ("1,2,3\n4,5,6\n7,8,9\n1,2,3\n", "4 rows of 3 values"),
    ],
)
def test_an_unclear_table_is_refused_with_place_and_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_names_are_tidied_and_rows_with_only_a_note_are_passed_over():
    problem = read('name,x,y,note\nCafe\u0301,1,2,\n,,,call first\n"a\n\x1bb",3,4,\n')
    assert problem.city_names == ("Café", "a b")


@pytest.mark.parametrize("mark", ["-", ""])
def test_a_symmetric_table_without_labels_keeps_its_first_city(mark):
    assert read(f"{mark},6,1\n6,{mark},7\n1,7,{mark}\n").cities == 3


def test_comments_do_not_make_points_a_map():
    Path("a.txt").write_text("####\n# my points\n1 2\n3 4\n5 7\n")
    assert formicary.load("a.txt").cities == 3


def test_a_map_may_have_a_title_blank_lines_and_zones():
    grid = parse_map("My flat\n\n #1.g \n\n#2.#\n", "a")
    assert grid.cells.tolist() == [[1, 0, 0, 2], [1, 0, 0, 1]]
    assert grid.zones.tolist() == [[0, 1, 0, 0], [0, 2, 0, 0]]


def test_a_moving_ai_map_takes_g_for_ground():
    assert parse_map("type octile\nheight 1\nwidth 4\nmap\nG.ST\n", "a", [(0, 1)]).cells.tolist() == [
        [0, 2, 0, 1]
    ]


@pytest.mark.parametrize(
    ("text", "goals", "message"),
    [
        ("#G#\n#.\n", [], "line 2 has 2 cells"),
        ("#x#\n#G.\n", [], "line 1, column 2: 'x'"),
        ("#..\n", [(0, 0)], "is a wall"),
        ("#..\n", [(0, 3)], "column must be a whole number from 0 to 2"),
        ("type octile\nheight 90000\nwidth 90000\nmap\n", [], "more than the limit"),
    ],
)
def test_a_bad_map_is_refused(text, goals, message):
    with pytest.raises(InputError, match=message):
        parse_map(text, "a", goals)


SAMPLES = [
    (path.suffix, decoded(path.read_bytes()))
    for path in sorted(CASES.glob("[a-z]*"))
    if path.suffix != ".xlsx" and path.stem != "expected"
]
PIECES = st.sampled_from(
    [*'\n,;\t "#.G-:e0\x00é²', "", "inf", "nan", "1e999", "9" * 30, "EOF", "TOUR_SECTION\n", "x,y\n"]
)


@settings(max_examples=1500)
@given(
    st.sampled_from(SAMPLES),
    st.lists(st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 3, 40, 500]), PIECES), max_size=4),
)
def test_a_mangled_file_gives_a_problem_or_an_input_error(sample, edits):
    suffix, text = sample
    for where, length, piece in edits:
        cut = int(where * len(text))
        text = text[:cut] + piece + text[cut + length :]
    for options in ({}, {"goals": [(0, 0)]}):
        with contextlib.suppress(InputError):
            assert isinstance(read(text, suffix, **options), formicary.Problem)
    for problem in (None, formicary.TSP(POINTS, city_names="abc")):
        with contextlib.suppress(InputError):
            assert formicary.load_tour(f"a{suffix}", problem).dtype == np.int64
