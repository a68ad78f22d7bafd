"""Chromium, and what a reader does with the viewer in it."""

import contextlib
import os
import shutil

from playwright.sync_api import sync_playwright

PROGRAM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_PIXEL = """async ([x, y]) => {
    const view = await scene.ready;
    await view.ready;
    const corner = view.canvas_view.el.getBoundingClientRect();
    return [corner.left + view.frame.x_scale.compute(x), corner.top + view.frame.y_scale.compute(y)];
}"""


@contextlib.contextmanager
def chromium():
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=PROGRAM, args=_QUIET) as browser,
    ):
        yield browser


def point_at(page, x, y):
    """Move the mouse to a place of the scene."""
    page.locator("#scene").scroll_into_view_if_needed()
    page.mouse.move(0, 0)
    page.mouse.move(*page.evaluate(_PIXEL, [float(x), float(y)]))
