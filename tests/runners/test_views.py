import http.client
import os
import shutil
import threading
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import formicary

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def page():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("no Chromium on PATH or in CHROMIUM")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=QUIET) as browser,
    ):
        page, complaints, requests = browser.new_page(), [], []
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("request", lambda request: requests.append(request.url))
        yield page
    assert not complaints
    assert all(url.startswith(("file:", "data:", "http://127.0.0.1:")) for url in requests)


def assert_the_slider_changes_the_picture(page):
    last = page.locator(".frame:visible").first.screenshot()
    page.locator("input").first.fill("0")
    assert page.locator(".frame:visible").first.screenshot() != last


def test_a_report_of_two_runs(page):
    for sync in ("aoe", "none"):
        formicary.solve("rooms", colonies=3, sync=sync, iterations=4, out=f"{sync}.h5")
    page.goto(formicary.report(["aoe.h5", "none.h5"], "a.html").resolve().as_uri())
    assert page.locator("h1").first.inner_text() == "2 runs compared"
    assert_the_slider_changes_the_picture(page)
    assert page.locator("output").all_inner_texts() == ["1", "4"]


def test_names_stay_text(page):
    names = ("<script>document.title='x'</script>", "=1+1", r"$\frac{$", "東京")
    problem = formicary.TSP([[0, 0], [1, 0], [1, 1], [0, 1]], name="<b>mine", city_names=names)
    formicary.solve(problem, iterations=1, open_path=True, out="a.h5")
    page.goto(formicary.report("a.h5", "a.html").resolve().as_uri())
    assert page.title() == "Formicary: a.h5"
    assert page.locator("h1").inner_text().startswith("<b>mine")
    assert all(name in page.locator(".route").inner_text() for name in names)


@pytest.fixture
def watcher():
    formicary.solve("garden", algorithm="acs", iterations=2, out="a.h5")
    with formicary.watch("a.h5") as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_watch_follows_a_run(watcher, page):
    page.goto(watcher.url)
    assert page.locator("output").inner_text() == "2"
    formicary.resume("a.h5", iterations=100)
    expect(page.locator("output")).to_have_text("100", timeout=60_000)
    assert_the_slider_changes_the_picture(page)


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
            assert (image.n_frames, len(image.convert("RGB").getcolors()) > 20) == (frames, True)
    before = Path("a.h5").read_bytes()
    with pytest.raises(formicary.InputError, match="html"):
        formicary.report("a.h5", "a.h5")
    assert Path("a.h5").read_bytes() == before
