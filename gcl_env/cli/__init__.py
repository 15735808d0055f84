"""The `gcl-env` command."""

import argparse
import atexit
import gc
import os
import shlex
import sys
from collections.abc import Sequence
from importlib import import_module

from gcl_env.cli.printing import spell_out_missing_signs
from gcl_env.core.errors import InputError, unknown
from gcl_env.core.version import VERSION

COMMANDS = {
    "run": "run one learner and summarize the results",
    "compare": "compare learners on the same graphs and starts",
    "study": "run the study in a TOML file",
    "reproduce": "rerun a paper's experiments and judge its claims",
    "evolve": "tune a learner's weights or numeric options by evolution",
    "watch": "replay a run as a GIF or a page",
    "explore": "open a live view with sliders and shocks",
    "list": "list the learners, worlds and options",
}


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        # Importing Numba makes a great many lasting objects. Sweeping them over and over takes a fifth of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    spell_out_missing_signs()
    try:
        try:
            _dispatch(arguments)
        finally:
            sys.stdout.flush()  # Here, a reader that has left can still be handled.
    except InputError as error:
        print(f"gcl-env: {error}", *getattr(error, "__notes__", []), sep="\n", file=sys.stderr)
        return 2
    except OSError as error:
        if hasattr(error, "__notes__"):  # It arose in a learner, whose author needs the traceback.
            raise
        if isinstance(error, BrokenPipeError):  # As in `gcl-env list | head`. Python flushes once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        else:
            print(f"gcl-env: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("gcl-env: stopped.", file=sys.stderr, flush=True)
        os._exit(130)  # A thread may be deep in the compiler or in networkx, and would hold up a normal exit.
    return 0


def _dispatch(arguments: list[str]) -> None:
    if arguments and arguments[0] in COMMANDS:
        # Only the chosen command is imported, which keeps --help quick.
        command = import_module(f"gcl_env.cli.commands.{arguments[0]}")
        command.main(arguments[1:], shlex.join(["gcl-env", *arguments]))
    elif arguments and not arguments[0].startswith("-"):
        raise unknown("command", arguments[0], COMMANDS)
    else:
        parser = argparse.ArgumentParser("gcl-env", description="Study how conventions emerge among learning agents.")
        parser.add_argument("--version", action="version", version=f"gcl-env {VERSION}")
        commands = parser.add_subparsers(title="commands", metavar="COMMAND")
        for name, summary in COMMANDS.items():
            commands.add_parser(name, help=summary)
        parser.parse_args(arguments)
        parser.print_help()
