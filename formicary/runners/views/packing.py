"""Pictures and tables as JSON, in which each array stands once however often it is used."""

import base64
import hashlib
import itertools
import json
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from formicary.core.checks import Array
from formicary.envs import palette
from formicary.envs.scene import Bars, Cells, Edges, Names, Table
from formicary.runners.views.pictures import Paint, Picture

_MOST_IN_FULL = 20_000
_WHOLE_TYPES = (np.int8, np.int16, np.int32)  # those that JavaScript has


def _narrowed(array: Array, exact: bool) -> Array:
    """In the least bytes that keep every value. Very many fractions keep seven digits, if that will do."""
    finite = array.size and (array.dtype.kind != "f" or np.isfinite(array).all())
    low, high = (float(array.min()), float(array.max())) if finite else (np.nan, np.nan)
    for kind in _WHOLE_TYPES:
        if np.iinfo(kind).min <= low and high <= np.iinfo(kind).max:
            whole = array.astype(kind)
            if array.dtype.kind != "f" or np.array_equal(whole, array):
                return whole
            break
    rounded = (
        not exact
        and array.size > _MOST_IN_FULL
        and max(-low, high) < min(100 * (high - low), 1e7)
        and high - low > 1e-7
    )
    return array.astype(np.float32 if rounded or array.dtype == np.float32 else float)


class Packer:
    """What it returns refers to its `store` by ``{"$": key}``."""

    def __init__(self, compressed: bool = True) -> None:
        self._level = int(compressed)
        self.store: dict[str, Any] = {}
        self.size = 0  #: in bytes, roughly
        self._lists: dict[int, tuple[Sequence[str], dict[str, str]]] = {}

    def _stored(self, content: bytes, entry: Any) -> dict[str, str]:
        key = hashlib.sha1(content, usedforsecurity=False).hexdigest()[:14]
        if key not in self.store:
            self.store[key] = entry()
            self.size += len(self.store[key].get("bytes", content))
        self.size += 2 * len(key)
        return {"$": key}

    def mark(self) -> tuple[int, int, int]:
        return len(self.store), len(self._lists), self.size

    def forget_since(self, mark: tuple[int, int, int]) -> None:
        self.store = dict(itertools.islice(self.store.items(), mark[0]))
        self._lists = dict(itertools.islice(self._lists.items(), mark[1]))
        self.size = mark[2]

    def array(self, values: Any, exact: bool = False) -> dict[str, str]:
        array = _narrowed(np.ravel(values), exact)
        kind, content = (
            array.dtype.name.capitalize(),
            array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes(),
        )
        return self._stored(
            kind.encode() + content,
            lambda: {"type": kind, "bytes": base64.b64encode(zlib.compress(content, self._level)).decode()},
        )

    def texts(self, texts: Sequence[str]) -> dict[str, str]:
        if id(texts) not in self._lists:  # a problem's names come with every picture
            self._lists[id(texts)] = (
                texts,
                self._stored(json.dumps(list(texts)).encode(), lambda: {"texts": list(texts)}),
            )
        return self._lists[id(texts)][1]

    def column(self, column: Array | Names, exact: bool = False) -> dict[str, Any]:
        if isinstance(column, Names):
            return {"numbers": self.array(column.numbers), "names": self.texts(column.names)}
        return {"numbers": self.array(column, exact)}

    def table(self, table: Table, exact: bool = False) -> list[dict[str, Any]]:
        return [{"title": title, **self.column(column, exact)} for title, column in table.items()]

    def _columns(self, titles: str, rows: Any) -> Mapping[str, Any]:
        return dict(zip(titles.split(), map(self.array, np.asarray(rows).T), strict=True))

    def paint(self, paint: Paint) -> dict[str, Any]:
        marks = paint.marks
        shape: Mapping[str, Any]
        if isinstance(marks, Cells):
            shape = {"mask": self.array(marks.mask), "width": marks.mask.shape[1], "wall": palette.WALL_GREY}
        elif isinstance(marks, Bars):
            shape = self._columns("left bottom width height", marks.boxes)
        elif isinstance(marks, Edges):
            shape = {**self._columns("x y", marks.xy), **self._columns("tails heads", marks.ends)}
        else:
            shape = {**self._columns("x y", marks.xy), "marker": paint.marker}
        return {
            "type": type(marks).__name__.lower(),
            **shape,
            "kinds": self.array(paint.kinds),
            "colours": self.texts(paint.colours),
            "size": self.array(paint.size),
            "facts": self.table(marks.facts),
        }

    def picture(self, picture: Picture) -> dict[str, Any]:
        labels: Any = picture.labels
        if labels:
            columns = {"numbers": labels.numbers, "widths": labels.widths}
            labels = {
                **self._columns("x y", labels.xy),
                **{name: self.array(column) for name, column in columns.items() if column is not None},
                "names": labels.names and self.column(labels.names),
            }
        self.size += 500
        return {
            **picture._asdict(),
            "paints": list(map(self.paint, picture.paints)),
            "labels": labels,
            "legend": list(picture.legend.items()),
            "bounds": picture.bounds,
            "rows": self.texts(picture.rows),
        }
