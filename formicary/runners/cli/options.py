"""Command-line options, made from the declared ones once any plugins have added theirs."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

import click

from formicary.core import registry
from formicary.core.options import Declared

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object on standard output.")


class _Words(click.ParamType):
    """Values with commas between them, where a list may stand. They are checked later, as Python's are."""

    def __init__(self, declared: Declared) -> None:
        self._declared, kinds = declared, declared.kinds
        self.name = (
            "X" if float in kinds else "N" if int in kinds else "|".join(map(str, declared.choices)) or "NAME"
        )

    def convert(self, value: str, param: Any, ctx: Any) -> Any:
        textual, repeatable = str in self._declared.kinds, self._declared.option.repeatable
        words = value.split(",") if self._declared.listed and not (textual and repeatable) else [value]
        values = [word.strip() if textual else _number_or_word(word.strip()) for word in words]
        return values if len(values) > 1 else values[0]


def _number_or_word(word: str) -> Any:
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(word)
    return word


def _option(declared: Declared) -> click.Option:
    own, spelt = declared.option, declared.name.replace("_", "-")
    if declared.kinds == (bool,):
        flag = own.flag or f"--{spelt}/--no-{spelt}"
        return click.Option([flag, declared.name], is_flag=True, default=None, help=own.help)
    return click.Option(
        [own.flag or f"--{spelt}", declared.name],
        type=_Words(declared),
        metavar=own.metavar,
        multiple=own.repeatable,
        callback=(lambda _, __, values: values or None) if own.repeatable else None,
        help=own.help + " Repeatable." * own.repeatable,
    )


class Command(click.Command):
    """It takes ``--plugin``, and the options that `declared` returns after those have been imported."""

    def __init__(
        self, *arguments: Any, declared: Callable[[], Mapping[str, Declared]] = dict, **others: Any
    ) -> None:
        super().__init__(*arguments, **others)
        help = "Import a module or .py file that registers algorithms, problems or parts."
        plugin = click.Option(["--plugin"], multiple=True, expose_value=False, metavar="MODULE", help=help)
        self._declared, self._fixed = declared, [*self.params, plugin]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # The other options cannot be parsed before the plugins have declared theirs.
        early = click.Command(None, params=[click.Option(["--plugin"], multiple=True)], add_help_option=False)
        found = early.make_context(None, list(args), ignore_unknown_options=True, allow_extra_args=True)
        for name in found.params["plugin"]:
            registry.import_plugin(name)
        self.params = [
            *(_option(each) for each in self._declared().values() if each.option.flag != ""),
            *self._fixed,
        ]
        return super().parse_args(ctx, args)
