import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import formicary
from benchmarks import oracle
from formicary import InputError
from tests.support import CASES, read

STOPS = "Customer;Lat;Lon;City;=Note;Balance\n"
STOPS += '<A & B>;48,1;11,5;Ulm;@x;-3\nCé;48,3;11,1;Ulm;"a;b";+4\nD;48,9;11,9;Ulm;;5\n'


def written(result, path="route.csv"):
    result.write_tour(path)
    with open(path, encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("open_path", [False, True])
def test_the_csv_keeps_the_users_columns_as_text_and_adds_the_legs(open_path):
    result = formicary.solve(read(STOPS, open_path=open_path))
    rows = written(result)
    kept = {row["Customer"]: (row["Lat"], row["City (input)"], row["'=Note"], row["Balance"]) for row in rows}
    assert kept == {
        "<A & B>": ("48.1", "Ulm", "'@x", "-3"),
        "Cé": ("48.3", "Ulm", "a;b", "'+4"),
        "D": ("48.9", "Ulm", "", "5"),
    }
    legs = [
        oracle.distance(result.problem, a, b)
        for a, b in zip(result.tour, np.roll(result.tour, -1), strict=True)
    ]
    assert [float(row["leg_distance"]) for row in rows if row["leg_distance"]] == pytest.approx(
        legs[: 3 - open_path]
    )
    assert {row["unit"] for row in rows} == {result.unit} == {"km"}
    assert " km" in repr(result)


def test_stops_with_a_road_matrix_stay_on_the_globe_in_a_saved_run():
    problem = formicary.TSP([[48, 11], [49, 12], [50, 10]], np.ones((3, 3)), "great-circle")
    formicary.solve(problem, out="a.h5")
    with formicary.Replay("a.h5") as replay:
        assert written(replay.result)[0].items() >= {"latitude": "48.0", "longitude": "11.0"}.items()


def test_geojson_and_gpx_hold_the_route():
    result = formicary.solve(read(STOPS))
    stops = result.problem.coordinates[[*result.tour, 0]].tolist()
    result.write_tour("a.geojson")
    line, *points = json.loads(Path("a.geojson").read_text())["features"]
    assert line["geometry"] == {"type": "LineString", "coordinates": [stop[::-1] for stop in stops]}
    assert [point["properties"]["name"] for point in points] == result.names
    result.write_tour("a.gpx")
    points = ElementTree.parse("a.gpx").findall("{http://www.topografix.com/GPX/1/1}rte/{*}rtept")
    assert [[float(point.get(axis)) for axis in ("lat", "lon")] for point in points] == stops
    assert points[0].findtext("{*}name") == "<A & B>"


def test_geojson_cuts_a_leg_at_the_date_line():
    formicary.solve(read("lat,lon\n0,179\n4,183\n", start=0, end=1)).write_tour("a.geojson")
    geometry = json.loads(Path("a.geojson").read_text())["features"][0]["geometry"]
    assert geometry["coordinates"] == [[[179, 0], [180, 1]], [[-180, 1], [-177, 4]]]


@pytest.mark.parametrize(("path", "message"), [("a.xlsx", "is written as"), ("a.gpx", "needs latitudes")])
def test_a_format_that_cannot_be_written_is_refused(path, message):
    with pytest.raises(InputError, match=message):
        formicary.solve(CASES / "tiny.csv").write_tour(path)
    assert not Path(path).exists()


@pytest.mark.parametrize("path", ["b.csv", "b.tsv", "b.json", "b.tour"])
def test_a_written_tour_is_read_back(path):
    result = formicary.solve(read(STOPS, start="D"))
    result.write_tour(path)
    assert formicary.load_tour(path, result.problem).tolist() == result.tour
    assert path != "b.json" or json.loads(Path(path).read_text())["length"] == result.length


@pytest.mark.parametrize(
    "text",
    [
        "4\n2 0 3\n1\n",
        "4 4\n2 0 17\n0 3 5\n3 1 8\n1 2 9\n",
        "3\n1\n4\n2\n",
        "Elm Hill -> Ash -> Fir -> Oak, North",
        "2, 0, 3, 1, 2",
        "Elm Hill\nash\nFir\nOak, North\n",
        'when,where\n9:00,Elm Hill\n9:20,Ash\n9:40,Fir\n9:55,"Oak, North"\n',
        "Elm Hill > Ash > Fir > Oak, North > Elm Hill",
    ],
)
def test_tours_of_other_programs_and_lists_of_names(text):
    problem = formicary.TSP(np.eye(4)[:, :2], city_names=["Ash", "Oak, North", "Elm Hill", "Fir"])
    Path("a.sol").write_text(text)
    assert formicary.load_tour("a.sol", problem).tolist() == [2, 0, 3, 1]


@pytest.mark.parametrize("text", ["stop,id\n1,4\n2,1\n3,3\n4,2\n", "city\n4\n1\n3\n2\n", "3 0 2 1"])
def test_a_tour_of_cities_that_are_called_by_numbers(text):
    Path("a.csv").write_text(text)
    assert formicary.load_tour("a.csv", formicary.TSP(np.eye(4)[:, :2], city_names="1234")).tolist() == [
        3,
        0,
        2,
        1,
    ]


def test_a_routes_csv_is_a_problem_again():
    result = formicary.solve(read(STOPS))
    result.write_tour("route.csv")
    assert formicary.load("route.csv").length([0, 1, 2]) == result.length


def test_an_unknown_name_in_a_tour_is_named():
    Path("a.txt").write_text("a\nd\nb\n")
    with pytest.raises(InputError, match="no city is called 'd'"):
        formicary.load_tour("a.txt", formicary.TSP(np.eye(3)[:, :2], city_names="abc"))
