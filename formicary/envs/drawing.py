"""A scene's solution as the picture of an environment."""

import numpy as np
from PIL import Image, ImageDraw

from formicary.core.checks import Array
from formicary.envs import palette
from formicary.envs.scene import Bars, Edges, Scene

_SIZE, _MARGIN, _OVERSAMPLING = np.array([512, 512]), 24, 2


def draw_scene(scene: Scene) -> Array:
    image = Image.new("RGB", tuple(_OVERSAMPLING * _SIZE), palette.PAPER)
    pen, marks, room = ImageDraw.Draw(image, "RGBA"), scene.solution, _SIZE - 2 * _MARGIN
    if isinstance(marks, Bars):
        assert marks.kinds is not None
        corners = np.stack([marks.boxes[:, :2], marks.boxes[:, :2] + marks.boxes[:, 2:]], axis=1)
        shares = corners / (corners[..., 0].max(initial=0) or 1, len(marks.rows))
        pixels = _OVERSAMPLING * (_MARGIN + room * (shares * (1, -1) + (0, 1)))
        for ((left, bottom), (right, top)), kind in zip(pixels.tolist(), marks.kinds.tolist(), strict=True):
            pen.rectangle((left, top, right, bottom), palette.kind_colour(kind), palette.WALL_GREY)
    else:
        assert isinstance(marks, Edges)
        assert marks.widths is not None
        assert scene.landmarks
        spots = (marks.xy - (marks.xy.min(axis=0) + marks.xy.max(axis=0)) / 2) / (
            np.ptp(marks.xy, 0).max() or 1
        )
        pixels = _OVERSAMPLING * (_SIZE / 2 + room * spots * (1, -1))
        for ends, width in zip(marks.ends, marks.widths.tolist(), strict=True):
            pen.line(pixels[ends].ravel().tolist(), palette.colony_colour(0) + "90", 1 + round(9 * width))
        for spot, label in zip(pixels.tolist(), scene.landmarks.labels, strict=True):
            pen.circle(spot, 20, palette.PAPER, palette.INK if label else "#c0c6cd", 2)
            pen.text(spot, label[:3], palette.INK, anchor="mm", font_size=20)
    return np.array(image.reduce(_OVERSAMPLING))
