"""How a result and a replay show themselves in a notebook."""

import base64
import html
import io

from formicary.runners.replay import Replay
from formicary.runners.result import Result
from formicary.runners.views import figures, layers, report


def result_html(result: Result) -> str:
    picture, png = layers.answer(result), io.BytesIO()
    figures.image(figures.panels([picture])).save(png, "png")
    source = "data:image/png;base64," + base64.b64encode(png.getbuffer()).decode()
    headline, effort, title = map(html.escape, (result.headline(), result.effort(), picture.title))
    return f'<p><b>{headline}</b><br>{effort}</p><img src="{source}" alt="{title}" width="640">'


def replay_html(replay: Replay) -> str:
    """The viewer has a frame to itself, so that its script and styles leave the notebook alone."""
    page = html.escape(report.html_of([replay]))
    style = "width: 100%; height: 900px; border: 0"
    return f'<iframe title="Run" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'
