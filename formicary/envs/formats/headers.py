"""What the name of a column says about it."""

import functools
import re
import unicodedata
from collections.abc import Sequence

AXES = (("x", "y"), ("latitude", "longitude"))
# For each role: the whole names that mean it, and the words that mean it within a longer name.
_ROLES = {
    "x": (r"x( ?coord\w*)?|coord\w* ?x|easting", r"x|xpos|posx|easting"),
    "y": (r"y( ?coord\w*)?|coord\w* ?y|northing", r"y|ypos|posy|northing"),
    "z": (r"z( ?coord\w*)?|coord\w* ?z", r"z|zpos|posz"),
    "latitude": (r"lat|latitude?|breite(ngrad)?", r"lat|latitude"),
    "longitude": (r"lon|lng|long|longitude?|länge(ngrad)?", r"lon|lng|long|longitude"),
    "height": (r"z( ?coord\w*)?|coord\w* ?z|height|depth|alt|ele|elev", r"z|zpos|posz|altitude|elevation"),
    "from": (r"from|src|tail", r"from|source|origin"),
    "to": (r"to|dst|dest|head", r"to|target|destination"),
    "cost": (r"dist|w|d", r"distance|dist|cost|weight|length|duration|time|km|miles|minutes|seconds"),
    "constraint": (
        r"load|tw ?\w{0,5}|(open|clos)(e|es|s|ing)?( time)?|(start|end) time|after|before|one ?way|directed",
        r"demands?|capacity|vehicles?|earliest|latest|deadline|due|ready|window|precedence|predecessors?",
    ),
    "demand": (r"qty|kg|units", r"demands?|loads?|quantity|weight|volume|pallets|parcels|packages|boxes"),
    "capacity": (r"capacity", r"capacity"),
    "service": (r"duration", r"service|dwell"),
    "depot": (r"(is )?depot", r"(?!)"),
    "name": (r"name|label", r"name"),
    "place": (r"city|place|town|location|stop|site|address|customer|client|station", r"(?!)"),
    "id": (r"id|node|number|no|nr", r"id"),
}
_UNITS = {
    "km": r"km|kilomet(er|re)s?",
    "m": r"m|met(er|re)s?",
    "cm": r"cm",
    "mm": r"mm",
    "mi": r"mi|miles?",
    "ft": r"ft|feet",
    "s": r"s|secs?|seconds?",
    "min": r"mins?|minutes?",
    "h": r"h|hrs?|hours?",
    "rad": r"rad|radians?",
}
_WIDEST = 1000  #: a table with more columns is a matrix


@functools.lru_cache(maxsize=4096)
def _words(name: str) -> list[str]:
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name[:100]))
    return re.findall(r"[^\W_]+", parted.lower())


def unit_in(name: str) -> str | None:
    last = "".join(_words(name)[-1:])
    return next((unit for unit, pattern in _UNITS.items() if re.fullmatch(pattern, last)), None)


def columns_for(role: str | tuple[str, str], header: Sequence[str]) -> list[int]:
    """Those that have just the role's name or, if none does, those whose names mention it. A family may
    give a role of its own, as two patterns."""
    whole, word = _ROLES[role] if isinstance(role, str) else role
    named = {
        column: _words(re.sub(r"[(\[].*", "", name))
        for column, name in enumerate(header[:_WIDEST])
        if name and not name[0].isdecimal()
    }
    exact = [column for column, words in named.items() if re.fullmatch(whole, " ".join(words))]
    mentions = [column for column, words in named.items() if any(re.fullmatch(word, each) for each in words)]
    return sorted({*exact, *mentions}) if role in ("cost", "constraint", "demand") else exact or mentions


def has_pair(header: Sequence[str], pair: tuple[str, str]) -> bool:
    first, second = (set(columns_for(role, header)) for role in pair)
    return bool(first - second and second - first)


def axes_in(header: Sequence[str]) -> list[tuple[str, str]]:
    return [pair for pair in AXES if has_pair(header, pair)]


def names_columns(header: Sequence[str]) -> bool:
    """Whether a row is the header of a list of places or of edges."""
    words = [name for name in header[:_WIDEST] if name and not name[0].isdecimal()]
    return len(words) > 1 and any(has_pair(words, pair) for pair in (*AXES, ("from", "to")))
