"""Flags made from declared options."""

import argparse
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NoReturn

from gcl_env.cli import COMMANDS
from gcl_env.core.errors import InputError, unknown
from gcl_env.core.notation import parse_value
from gcl_env.core.options import Option, as_text
from gcl_env.core.world import DEFAULT_WORLD, WORLDS, world_class


def _flag_value(text: str) -> Any:
    try:
        return parse_value(text)
    except InputError as error:  # argparse would replace a ValueError's message by its own.
        raise argparse.ArgumentTypeError(str(error)) from None


class Parser(argparse.ArgumentParser):
    """A command's parser. Its errors are InputErrors, and flags that are not given stay out of the result."""

    def __init__(self, command: str, usage: str) -> None:
        super().__init__(f"gcl-env {command}", f"%(prog)s {usage} [flags]", COMMANDS[command], allow_abbrev=False)
        self.groups: dict[str, list[str]] = {}

    def add_options(self, title: str, options: Mapping[str, Option]) -> None:
        group, self.groups[title] = self.add_argument_group(title), list(options)
        for name, declared in options.items():
            flag = f"--{name.replace('_', '-')}"
            default = "" if declared.default is None else f"; default {as_text(declared.default)}"
            common: dict[str, Any] = {"dest": name, "default": argparse.SUPPRESS}
            text = f"{declared.help} ({declared.accepted}{default})".replace("%", "%%")
            alone: dict[str, Any] = {"nargs": "?", "const": True} if declared.type is bool else {}
            group.add_argument(flag, type=_flag_value, metavar="VALUE", help=text, **common, **alone)
            if declared.type is bool:
                group.add_argument(f"--no-{flag[2:]}", action="store_false", help=f"the same as {flag} false", **common)

    def add_world(self, arguments: list[str]) -> None:
        """Add `--env`, and the options of the world that it chooses."""
        env_only = Parser("run", "")
        for parser in env_only, self:
            parser.add_argument("--env", default=DEFAULT_WORLD, help=f"the world: {' or '.join(WORLDS)}")
        env = env_only.parse_known_args([word for word in arguments if word not in ("-h", "--help")])[0].env
        self.add_options("world", world_class(env).options)

    def add_study_flags(self) -> None:
        self.add_argument(
            "--out", metavar="DIR", help="the folder to write or resume; by default a new one in results/"
        )
        self.add_machine_flags()

    def add_machine_flags(self) -> None:
        from gcl_env.experiments.run import Sampling

        self.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask scheduler at this address")
        self.add_options("machine", {"workers": Sampling.options["workers"]})

    def read(self, arguments: list[str]) -> tuple[argparse.Namespace, dict[str, dict[str, Any]]]:
        """The parsed arguments, and the declared options that were given, by group."""
        parsed, spare = self.parse_known_intermixed_args(arguments)
        if spare and spare[0].startswith("-"):
            raise unknown("flag", spare[0].partition("=")[0], self._option_string_actions)
        if spare:
            self.error(f"unexpected {spare[0]!r}")
        given = vars(parsed)
        return parsed, {title: {n: given[n] for n in names if n in given} for title, names in self.groups.items()}

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help")


def results_folder(given: str | None, name: str) -> AbstractContextManager[Path]:
    """Earlier work is used only when the user names its folder."""
    from gcl_env.experiments.study.storage.folder import new_folder

    return new_folder(Path("results", name)) if given is None else nullcontext(Path(given))
