import csv
import functools
import http.server
import json
import sys
import threading
from pathlib import Path

import networkx
import numpy
import pandas
import pytest
import scipy

import formicary
from formicary.runners.cli.commands import main
from tests.support import CASES, third_party

EXPECTED = json.loads((CASES / "expected.json").read_text())
LIBRARIES = {each.__name__: each for each in (formicary, networkx, numpy, pandas, scipy)}


@pytest.fixture
def call(monkeypatch, capsys):
    """The command line, in this process: its exit code, standard output and standard error."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["formicary", *map(str, arguments)])
        monkeypatch.setattr("logging.Logger.addHandler", lambda *_: None)
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, *capsys.readouterr()

    return call


@pytest.mark.parametrize("name", EXPECTED)
def test_awkward_inputs_give_their_value_or_their_refusal(name, call):
    case = EXPECTED[name]
    if "via" in case:
        result = eval(case["via"], {**LIBRARIES, "path": CASES / name}).summary()
    else:
        goal = ["--goal", "{},{}".format(*case["goal_row_col"])] if "goal_row_col" in case else []
        arguments = ["run", CASES / name, "--json", *goal, *case.get("args", ())]
        code, output, errors = call(*arguments)
        if "refuse" in case and (code or not case.keys() & {"length", "open_cells"}):
            assert (code, output, errors.count("\n")) == (2, "", 1)
            assert name in errors
            assert any(word in errors for word in case["refuse"])
            return
        assert code == 0, errors
        result = json.loads(output)
        assert json.loads(call(*arguments)[1]).get("tour") == result.get("tour")
    for key in case.keys() & {"length", "open_cells", "reachable_cells", "mean_optimal_steps"}:
        assert result[key] == pytest.approx(case[key], rel=1e-12)
    if "names" in case:
        assert result.get("names") == case["names"]
    if "cities" in case:
        assert sorted(result["tour"]) == list(range(case["cities"]))
    if "open_cells" in case:
        assert (result["reach"], result["stretch"]) == (1, 1)


def test_a_problem_with_no_tour_says_so(call):
    Path("a.csv").write_text("0,1,1,1\n1,0,inf,inf\n1,inf,0,inf\n1,inf,inf,0\n")
    code, _, errors = call("run", "a.csv")
    assert (code, "no route that avoids the missing edges" in errors) == (2, True)


def test_run_show_resume_and_branch(call):
    first = json.loads(
        call("run", "garden", "--algorithm=acs,mmas", "--ants=4", "--iterations=5", "--json")[1]
    )
    assert (first["iterations"], first["gap"], first["solutions"]) == (
        5,
        None,
        20 * first["settings"]["colonies"],
    )
    assert json.loads(call("show", first["out"], "--json")[1]) == first
    assert json.loads(call("resume", first["out"], "--iterations=9", "--json")[1])["iterations"] == 9
    assert "9 iterations" in call("branch", first["out"], "--at=3", "--out=b.h5", "--sync=none")[1]
    assert "at iteration 3" in call("show", "b.h5")[1]
    assert call("resume", "b.h5", "--iterations=2")[0] == 2


@pytest.mark.parametrize("tour", ["a.csv", "a.tour"])
def test_a_written_tour_measures_the_same(tour, call):
    route = ["--start=Château", "--end=0"]
    result = json.loads(call("run", CASES / "layout.csv", *route, "--tour", tour, "--json")[1])
    assert (result["names"][0], result["names"][-1]) == ("Château", "Café")
    assert (
        json.loads(call("length", CASES / "layout.csv", tour, *route, "--json")[1])["length"]
        == result["length"]
    )
    assert "not overwritten" in call("run", CASES / "layout.csv", "--tour", tour)[2]


def test_a_name_stays_text_in_a_spreadsheet(call):
    Path("a.csv").write_text("name,x,y\n=1+1,0,0\n@a,1,-1\nb,0,1\n")
    call("run", "a.csv", "--tour=b.csv")
    with open("b.csv", encoding="utf-8-sig") as file:
        assert {row["name"]: row["y"] for row in csv.DictReader(file)} == {
            "'=1+1": "0.0",
            "'@a": "-1.0",
            "b": "1.0",
        }


@pytest.fixture
def server(tmp_path):
    (tmp_path / "site/tsp").mkdir(parents=True)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as serving:
        threading.Thread(target=serving.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{serving.server_port}"
        serving.shutdown()


def test_a_download_is_checked_and_then_found_by_name(server, monkeypatch):
    Path("site/tsp/berlin52.tsp").write_bytes(third_party("berlin52").read_bytes())
    monkeypatch.delenv("FORMICARY_DATA")
    with pytest.raises(formicary.InputError, match="formicary download berlin52"):
        formicary.load("berlin52")
    formicary.download("berlin52", source=server)
    assert formicary.load("berlin52").optimum == 7542


def test_a_download_that_is_wrong_or_missing_leaves_nothing(server):
    Path("site/tsp/st70.tsp").write_text("something else")
    with pytest.raises(formicary.InputError, match="SHA-256"):
        formicary.download("st70", source=server)
    with pytest.raises(OSError, match="could not download"):
        formicary.download("eil51", source=server)
    with pytest.raises(formicary.InputError, match="no TSPLIB instance is called"):
        formicary.download("../etc", source=server)
    assert not [path for path in Path("cache").rglob("*") if path.is_file()]
