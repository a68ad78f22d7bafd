"""The pages, in Chromium."""

import io
import os
import re
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import knapsack
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import formicary
from benchmarks import browser as driving
from benchmarks.browser import point_at
from benchmarks.measuring import command
from formicary import Replay
from tests.support import ROOT, random_cvrp, random_qap, random_shop, saved_iterations, wait_until

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not driving.PROGRAM:
        pytest.skip("no Chromium on PATH or in CHROMIUM")
    with driving.chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    page, complaints, requests = browser.new_page(viewport={"width": 1000, "height": 900}), [], []
    page.on(
        "console", lambda message: message.type in ("error", "warning") and complaints.append(message.text)
    )
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    page.close()
    assert not [text for text in complaints if not re.search("net::ERR_(CONNECTION|EMPTY|SOCKET)", text)]
    assert all(url.startswith(("file:", "data:", "http://127.0.0.1:")) for url in requests)


def show(page, runs="a.h5"):
    page.goto(formicary.report(runs, "a.html").resolve().as_uri())
    expect(page.locator("#title")).not_to_be_empty()


def choose(page, title, **selected):
    for name, value in selected.items():
        page.select_option(f"#{name}", str(value))
    expect(page.locator("#title")).to_contain_text(title)


def pixels(page):
    page.evaluate("async () => (await scene.ready).ready")
    return np.array(Image.open(io.BytesIO(page.locator("#scene").screenshot())).convert("RGB"))


def count_of(colour, image):
    return int((image == list(bytes.fromhex(colour[1:]))).all(axis=2).sum())


def rows_of(page, title):
    rows = page.get_by_role("region", name=title, exact=True).locator("tr").all_inner_texts()
    return [row.split("\t") for row in rows]


def assert_hover(page, spot, text):
    point_at(page, *spot)
    expect(page.get_by_role("tooltip").filter(has_text=text).first).to_be_visible(timeout=5000)


def number(text):
    return float(text.replace(",", ""))


def test_a_long_route_of_named_stops_can_be_followed(page):
    spots = np.random.default_rng(0).random((250, 2)) * 0.2 + (60, 179.9)  # across the date line
    spots[:, 1] = (spots[:, 1] + 180) % 360 - 180
    problem = formicary.TSP(spots, metric="great-circle", city_names=[f"shop {each}" for each in range(250)])
    result = formicary.solve(problem, start="shop 7", colonies=1, iterations=2, out="a.h5")
    show(page)
    titles, *rows = rows_of(page, "Route")
    assert titles == ["stop", "place", "leg (km)", "so far (km)"]
    assert [row[1] for row in rows] == [*result.names, "shop 7"]
    assert sum(number(row[2]) for row in rows[1:]) == pytest.approx(number(rows[-1][3])) == result.length
    chart = problem.chart[0]
    assert np.ptp(chart, axis=0) == pytest.approx((0.1, 0.2), rel=0.03)  # the cosine of 60 degrees is a half
    assert_hover(page, chart[result.tour[5]], re.compile(f"stop: 5place: {result.names[5]}lat"))
    expect(page.locator("#legend")).to_contain_text("return leg")
    # One colony has nobody to sync with.
    assert "sync" not in page.locator("main").inner_text()
    expect(page.locator("#colony")).to_be_hidden()


def test_all_of_one_colonys_expertise_is_shown_before_and_after_a_sync(page):
    formicary.solve("rooms", colonies=3, sync="aoe", schedule="every:4", iterations=8, out="a.h5")
    show(page)
    with Replay("a.h5") as replay:
        masks = [replay.expertise(4, 1, synced) for synced in (False, True)]
        (row, column), levels = replay.slots[200], replay.pheromone(8, 1)
        direction = ["north", "east", "south", "west"][replay.policy(8, 1)[row, column]]
    choose(page, "Policy: colony 1, iteration 8", colony=1)
    assert_hover(page, (column, row), f"{row}, {column}direction: {direction}")
    choose(page, "Pheromone: colony 1, iteration 8", layer="pheromone")
    assert_hover(page, (column, row), "pheromone")
    assert number(page.get_by_role("tooltip").inner_text().split()[-1]) == pytest.approx(
        levels[200], rel=1e-3
    )
    # No sync followed the last iteration, so the page goes to the one that ran.
    choose(page, "after the sync of iteration 4", layer="shared")
    after = pixels(page)
    choose(page, "iteration 8", layer="expertise")
    page.fill("#moment", "3")
    choose(page, "before the sync of iteration 4")
    expect(page.locator("#note")).to_contain_text(f"Expert in {masks[0].sum()} of 385")
    coloured = [count_of("#d55e00", each) + count_of("#ecb78c", each) for each in (pixels(page), after)]
    assert coloured[0] / coloured[1] == pytest.approx(masks[0].sum() / masks[1].sum(), rel=0.03)
    assert masks[0].sum() < 0.9 * masks[1].sum()
    assert page.locator("#lines").inner_text().endswith("ticks: syncs")


def test_vehicles_have_colours_and_loads(page):
    result = formicary.solve(random_cvrp("points", 14, 1), colonies=2, iterations=3, out="a.h5")
    show(page)
    assert [number(row[2]) for row in rows_of(page, "Vehicles")[1:]] == result.loads
    stops = [stop for route in result.routes for stop in (*route, result.problem.depot)]
    assert [int(row[2]) for row in rows_of(page, "Routes")[1:]] == stops
    image = pixels(page)
    assert min(count_of(colour, image) for colour in ("#0072b2", "#d55e00", "#009e73")) > 20
    expect(page.locator("#legend")).to_contain_text(f"vehicle {result.vehicles}")


def test_a_schedule_is_a_gantt_chart(page):
    problem = random_shop(5, 4, 1)
    result = formicary.solve(problem, colonies=2, iterations=3, out="a.h5")
    show(page)
    longest = int(problem.durations.argmax())
    start, machine = np.concatenate(result.starts)[longest], problem.machines[longest]
    spot = (start + 1, problem.machine_count - 0.5 - machine)
    assert_hover(page, spot, re.compile(f"machine: {machine}job: {problem.jobs[longest]}.*start: {start}end"))
    assert max(number(row[-1]) for row in rows_of(page, "Schedule")[1:]) == result.makespan


def test_an_assignment_lists_its_locations(page):
    result = formicary.solve(random_qap("symmetric", 9, 0), colonies=2, iterations=3, out="a.h5")
    show(page)
    assert [int(row[1]) for row in rows_of(page, "Assignment")[1:]] == result.assignment
    choose(page, "Visits", layer="visits")
    assert_hover(page, (5, 2), "facility: 2location: 5")


def test_a_policy_and_its_values(page):
    result = formicary.train("FrozenLake-v1", colonies=2, steps=1000, out="a.h5")
    show(page)
    assert [int(row[1]) for row in rows_of(page, "Policy")[1:]] == list(result.policy)
    choose(page, "Values", layer="pheromone")
    assert_hover(page, (6, 0), "state: 1action: 2")


def test_ants_move_while_it_plays_and_rest_at_a_pause(page):
    formicary.solve("foraging", colonies=2, iterations=300, out="a.h5")
    show(page)
    page.click("#play")
    expect(page.locator("#iteration")).to_have_text(re.compile(r"^\d\d$"))
    page.get_by_role("button", name="Pause").click()
    image, iteration = pixels(page), int(page.locator("#iteration").inner_text())
    page.wait_for_timeout(300)
    assert int(page.locator("#iteration").inner_text()) == iteration
    page.locator("#moment").press("ArrowRight")
    expect(page.locator("#iteration")).to_have_text(str(iteration + 1))
    assert (pixels(page) != image).any()
    with Replay("a.h5") as replay:
        ants = replay.best(iteration + 1, int(page.locator("#colony").input_value())).ants
    drawn = page.evaluate("['y', 'x'].map((axis) => Array.from(scene.picture.paints[2][axis]))")
    assert np.array_equal(np.rint(drawn).T, ants[:, :2])


@pytest.mark.parametrize("name", ["garden", "rooms", "focused", "path", "killed", "an outside family"])
def test_every_layer_is_drawn_for_the_files_of_the_first_release_and_an_outside_family(page, name):
    for path in ROOT.glob(f"tests/data/version-1-{name}.h5*"):
        (shutil.copytree if path.is_dir() else shutil.copy)(path, "a" + "".join(path.suffixes))
    if not list(Path().glob("a.h5*")):
        formicary.solve(
            knapsack.random_knapsack(16), colonies=3, sync="aoe", schedule="every:2", iterations=3, out="a.h5"
        )
    show(page)
    titles, layers = set(), page.locator("#layer option").evaluate_all("all => all.map(each => each.value)")
    for layer in layers:
        page.select_option("#layer", layer)
        expect(page.locator("#scene")).to_have_attribute("aria-busy", "false")
        titles.add(page.locator("#title").inner_text())
    assert len(titles) == len(layers) >= 4
    assert len(np.unique(pixels(page)[..., 0])) > 3


def test_a_large_tour_zooms_to_single_edges(page):
    spots = np.random.default_rng(0).random((30_000, 2))
    result = formicary.solve(spots, colonies=1, seconds=0, out="a.h5")
    show(page)
    middle = spots[result.tour[1234:1236]].mean(axis=0)
    while np.ptp(page.evaluate("scene.view")[:2]) > 0.06:
        point_at(page, *middle)
        page.mouse.wheel(0, -300)
        page.wait_for_timeout(50)
    assert_hover(page, middle, f"from: {result.tour[1234]}to: {result.tour[1235]}leg")
    page.get_by_role("button", name="Previous").click()
    assert rows_of(page, "Route")[-1][:2] == ["30,000", "0"]


def test_a_comparison_leads_with_results_and_keeps_problems_apart(page):
    lengths = [
        formicary.solve(
            "garden",
            algorithm="acs",
            colonies=12,
            sync=sync,
            schedule="every:2",
            iterations=4,
            out=f"{sync}.h5",
        ).length
        for sync in ("aoe", "none")
    ]
    formicary.solve("rooms", colonies=1, iterations=2, out="rooms.h5")
    show(page, ["aoe.h5", "none.h5"])
    assert rows_of(page, "Settings that differ") == [["run", "sync"], ["aoe.h5", "aoe"], ["none.h5", "none"]]
    assert [number(row[2]) for row in rows_of(page, "Results")[1:]] == lengths
    colours = page.locator("#lines b").evaluate_all("all => all.map(each => each.style.color)")
    assert len(set(colours)) == 12
    show(page, ["aoe.h5", "rooms.h5", "none.h5"])
    assert page.locator("h1").first.inner_text() == "3 runs compared"
    assert page.locator("#comparison .legend").all_inner_texts() == ["■aoe.h5■none.h5"]
    choose(page, "Policy", run=1)
    assert page.locator("#chart").evaluate("chart => chart.childElementCount") == 1


def test_a_narrow_screen_has_readable_text_and_no_sideways_scroll(page):
    for seed in (0, 1):
        formicary.solve(random_cvrp("points", 14, 1), colonies=2, seed=seed, iterations=3, out=f"{seed}.h5")
    page.set_viewport_size({"width": 340, "height": 640})
    show(page, ["0.h5", "1.h5"])
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    sizes = page.locator("p, td, button").evaluate_all(
        "all => all.map(each => parseFloat(getComputedStyle(each).fontSize))"
    )
    assert min(sizes) >= 13
    image = pixels(page)
    assert min(image.shape[:2]) > 300
    assert count_of("#0072b2", image) > 10


def test_the_keyboard_alone(page):
    formicary.solve("garden", algorithm="acs", colonies=2, iterations=5, out="a.h5")
    show(page)
    whole = page.evaluate("scene.view")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.evaluate("document.activeElement.id")

    assert [press("Tab", "ArrowDown"), press("Tab", "End"), press(*["Tab"] * 4, "+", "ArrowRight")] == [
        "layer",
        "colony",
        "scene",
    ]
    choose(page, "Pheromone: colony 1, iteration 5")
    left, right, *_ = zoomed = page.evaluate("scene.view")
    assert right - left == pytest.approx((whole[1] - whole[0]) / 2)
    assert left + right > whole[0] + whole[1]
    assert press("Tab", "Tab", "Home") == "moment"
    choose(page, "iteration 1")
    assert page.evaluate("scene.view") == pytest.approx(zoomed)
    assert press("Shift+Tab", "Enter") == "play"
    choose(page, "iteration 3")
    press("Shift+Tab", "0")
    assert page.evaluate("scene.view") == pytest.approx(whole)


def test_the_chart_leads_to_a_moment_and_a_drag_pans(page):
    formicary.solve("garden", algorithm="acs", colonies=1, iterations=9, out="a.h5")
    show(page)
    box, before = page.locator("#chart").bounding_box(), page.evaluate("scene.view")
    page.locator("#chart").click(position={"x": box["width"] / 2 + 30, "y": 40})
    choose(page, "iteration 5")
    page.locator("#scene").drag_to(
        page.locator("#scene"),
        source_position={"x": 300, "y": 200},
        target_position={"x": 500, "y": 200},
        steps=5,
    )
    assert page.evaluate("scene.view")[0] < before[0] - 0.1 * (before[1] - before[0])


def test_names_stay_text(page):
    names = ("</script><script>document.title='x'</script>", "=1+1", r"$$\frac{$$", "<img src=x>東京")
    problem = formicary.TSP([[0, 0], [1, 0], [1, 1], [0, 1]], name="<b>mine", city_names=names, unit="$$<i>")
    formicary.solve(problem, iterations=1, open_path=True, out="<u>.h5")
    show(page, ["<u>.h5", "<u>.h5"])
    assert page.title() == "Formicary: <u>.h5, <u>.h5"
    assert page.locator("#headline").inner_text().startswith("<b>mine")
    assert {row[1] for row in rows_of(page, "Route")[1:]} == set(names)
    assert_hover(page, (0, 1), "<img src=x>東京")
    assert not page.locator("img, u, i").count()


def test_a_notebook_shows_a_result_and_the_viewer(page):
    result = formicary.solve(formicary.load("garden").replace(name="<i>"), iterations=2, out="a.h5")
    with Replay("a.h5") as replay:
        Path("cells.html").write_text(
            f"<meta charset=utf-8>{result._repr_html_()}{replay._repr_html_()}", "utf-8"
        )
    page.goto(Path("cells.html").resolve().as_uri())
    assert page.locator("b").inner_text() == result.headline()
    assert page.locator("img").evaluate("image => image.naturalWidth") > 500
    expect(page.frame_locator("iframe").locator("#title")).to_contain_text("Best tour")


class Server:
    def __init__(self):
        self.watcher = formicary.watch("a.h5")
        threading.Thread(target=self.watcher.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.watcher.shutdown()
        self.watcher.server_close()


def test_watch_through_a_kill_a_resume_a_restart_and_another_run(page):
    options = ("--algorithm=acs", "--colonies=2", "--iterations=100000000", "--out=a.h5")
    status, iteration = page.locator("#status"), page.locator("#iteration")
    with subprocess.Popen(command("run", "garden", *options), stderr=subprocess.DEVNULL) as run:
        try:
            wait_until(lambda: saved_iterations("a.h5"))
            server = Server()
            page.goto(server.watcher.url)
            expect(status).to_contain_text("Going")
            expect(iteration).not_to_be_empty()
            expect(iteration).not_to_have_text(iteration.inner_text())  # it follows the newest
            choose(page, "Pheromone: colony 1", layer="pheromone", colony=1)
            page.click("#closer")
            page.locator("#moment").press("Home")
            page.locator("#moment").press("ArrowRight")
            expect(page.locator("#scene")).to_have_attribute("aria-busy", "false")
        finally:
            os.kill(run.pid, signal.SIGKILL)

    def place():
        focus = page.evaluate("document.activeElement.id")
        return page.locator("#title").inner_text(), page.evaluate("[scrollY, ...scene.view]"), focus

    kept, reached = place(), saved_iterations("a.h5")
    expect(status).to_contain_text("Dead")
    # So many checkpoints that the early ones make room.
    formicary.resume("a.h5", iterations=reached + 40, checkpoint_every=1)
    expect(status).to_contain_text("Ended: stopped by iterations")
    expect(page.locator("#effort")).to_contain_text(f"{reached + 40:,} iterations")
    assert place() == kept
    server.stop()
    expect(status).to_contain_text("does not answer")
    formicary.resume("a.h5", iterations=reached + 50)
    server = Server()
    expect(page.locator("#effort")).to_contain_text(f"{reached + 50:,} iterations")
    assert place() == kept
    page.keyboard.press("End")
    expect(iteration).to_have_text(f"{reached + 50:,}")
    os.remove("a.h5")
    expect(status).to_contain_text("no such run")
    formicary.solve("rooms", colonies=1, iterations=3, out="a.h5")
    choose(page, "Pheromone: iteration 3")
    expect(page.locator("#headline")).to_contain_text("rooms")
    server.stop()
