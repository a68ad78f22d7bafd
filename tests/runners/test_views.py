"""Reports and the server of `watch`, without a browser."""

import http.client
import json
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import formicary
from formicary.envs.embedding import on_plane
from formicary.runners.store.writer import Writer
from formicary.runners.views import figures
from tests.support import random_tsp, report_of


@pytest.fixture
def watcher():
    formicary.solve("garden", algorithm="acs", iterations=2, out="a.h5")
    with formicary.watch("a.h5") as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_watch_says_why_it_cannot_draw_and_leaves_the_lock_to_writers(watcher):
    connection = http.client.HTTPConnection(*watcher.server_address)
    connection.request("GET", "/picture?layer=solution&iteration=3")
    with connection.getresponse() as response:
        assert "iteration must be" in json.load(response)["says"]
    connection.close()
    with Writer("a.h5"):
        assert watcher.follower.status()["state"] == "going"
    assert watcher.follower.status()["state"] == "ended"
    assert list(Path().iterdir()) == [Path("a.h5")]


def test_watch_answers_only_on_loopback_and_by_that_name(watcher):
    assert watcher.server_address[0] == "127.0.0.1"
    for path, host, status in (
        ("/", "localhost", 200),
        ("/", "other.example", 403),
        ("/a.h5", "localhost", 404),
    ):
        connection = http.client.HTTPConnection(*watcher.server_address)
        connection.request("GET", path, headers={"Host": host})
        with connection.getresponse() as response:
            response.read()
            assert response.status == status
        connection.close()


def test_a_picture_and_an_animation():
    formicary.solve("garden", algorithm="acs", iterations=3, out="a.h5")
    for name, frames in (("a.png", 1), ("a.gif", 3)):
        with Image.open(formicary.report("a.h5", name)) as image:
            assert (image.n_frames, len(image.convert("RGB").getcolors(2**24)) > 20) == (frames, True)
    before = Path("a.h5").read_bytes()
    with pytest.raises(formicary.InputError, match="html"):
        formicary.report("a.h5", "a.h5")
    assert Path("a.h5").read_bytes() == before


def test_a_report_gives_up_moments_and_colonies_to_keep_its_size(monkeypatch):
    formicary.solve(
        "meadow", algorithm="acs", colonies=6, sync="aoe", schedule="every:1", iterations=6, out="a.h5"
    )
    (whole,) = (content := report_of("a.h5"))["runs"]
    assert (len(whole["pictures"]["solution"]), len(whole["colonies"])) == (6, 6)
    monkeypatch.setattr("formicary.runners.views.report._PAGE_BYTES", room := len(json.dumps(content)) // 8)
    (cut,) = (content := report_of("a.h5"))["runs"]
    assert len(json.dumps(content)) < 1.2 * room
    assert 1 < len(cut["colonies"]) < 6
    assert "6" in cut["pictures"]["solution"]


@pytest.mark.parametrize("missing", [False, True])
def test_a_matrix_is_drawn_as_its_distances_suggest(missing):
    spots = np.random.default_rng(0).random((450, 2))
    distances = np.linalg.norm(spots[:, None] - spots, axis=2)
    drawn = on_plane(np.where(missing & (distances > 0.3), np.inf, distances))
    assert np.corrcoef(np.linalg.norm(drawn[:, None] - drawn, axis=2).ravel(), distances.ravel())[0, 1] > 0.99


@pytest.mark.parametrize(
    "problem",
    [
        formicary.TSP([[0, 0]]),
        formicary.TSP([[1, 1]] * 3, open_path=True),
        formicary.TSP(np.random.default_rng(0).random((12, 3)), fixed_edges=[(0, 5)]),
        formicary.TSP([[0, 0], [0, 100], [10, -170], [0, -80]], metric="great-circle"),
        formicary.TSP(matrix=[[0, 1, np.inf], [np.inf, 0, 1], [1, np.inf, 0]]),
        random_tsp("asymmetric", 12, 0),
        formicary.QAP([[0]], [[0]]),
        formicary.JobShop([[0]], [[0]]),
    ],
    ids=repr,
)
def test_awkward_problems_are_drawn(problem):
    formicary.solve(problem, colonies=2, iterations=2, out="a.h5")
    assert len(report_of("a.h5")["runs"][0]["pictures"]) == 6
    with formicary.Replay("a.h5") as replay:
        assert len(figures.state(replay, 1).axes) == 4


class Listed(formicary.TSP):
    def scene(self, terrain, solution):
        spots = self.coordinates.tolist()
        legs = formicary.Edges(spots, [[0, 1]], widths=[1], facts={"by": ["bus"]})
        stops = formicary.Points(spots, np.array(list("abc")))
        tables = {"Empty": {}, "Fares": {"ticket": ["$5 to $", ""], "price": [5, np.inf]}}
        movers = [formicary.Points([]), formicary.Bars([[0, 0, 1, 1]])]
        return formicary.Scene(
            legs, None, stops, legend={"$5 to $": "red", "": "blue"}, tables=tables, movers=movers
        )

    def score(self, solution, cost):
        return {"surplus": np.nan}


def test_a_scene_may_be_made_of_lists_and_a_score_need_not_be_finite():
    formicary.solve(Listed([[0, 0], [1, 0], [0, 1]]), colonies=2, iterations=2, out="a.h5")
    content = report_of("a.h5", "a.h5")
    json.dumps(content, allow_nan=False)
    ((title, (ticket, _)),) = content["runs"][0]["tables"]
    assert (title, content["store"][ticket["names"]["$"]]) == ("Fares", {"texts": ["$5 to $", ""]})
    assert formicary.report("a.h5", "a.png").stat().st_size > 10_000


def test_penalties_do_not_press_places_into_one_point():
    spots = np.random.default_rng(0).random((30, 2))
    distances = np.linalg.norm(spots[:, None] - spots, axis=2)
    drawn = on_plane(distances + 1e12 * (np.arange(30) == 7))
    apart = np.linalg.norm(drawn[:, None] - drawn, axis=2)
    assert np.median(apart) > apart.max() / 5


def test_a_program_may_end_while_it_is_watching():
    formicary.solve("garden", algorithm="acs", iterations=2, out="a.h5")
    script = "threading.Thread(target=formicary.watch('a.h5').serve_forever, daemon=True).start()"
    subprocess.run([sys.executable, "-c", f"import formicary, threading; {script}"], check=True, timeout=100)
