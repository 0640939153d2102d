"""The `gprlearn` command.

Each module here that has a `register(commands)` adds its own subcommands, and gives each a `run`
default that takes the parsed arguments. Results go to stdout and remarks to stderr. The modules
import the rest of the package only when they run, so that `--help` is quick.
"""

import argparse
import os
import pkgutil
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from .. import __version__


class Parser(argparse.ArgumentParser):
    """A parser whose errors are one line, and which reads "-4,10" and "-1e3" as values."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def build_parser() -> Parser:
    """Return the parser of the whole command."""
    parser = Parser(
        prog="gprlearn",
        description="Exact Gaussian process regression that shows its arithmetic.",
        epilog="New here? Try: gprlearn demo",
    )
    parser.add_argument("--version", action="version", version=f"gprlearn {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for found in pkgutil.iter_modules(__path__):
        module = import_module(f".{found.name}", __name__)
        if hasattr(module, "register"):
            module.register(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    parser = build_parser()
    arguments = parser.parse_args(argv)
    if "run" not in arguments:
        parser.print_help()
        return 0
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # formulas need more than a Windows code page has
            stream.reconfigure(encoding="utf-8")
    try:
        status = arguments.run(arguments) or 0
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        print("\ngprlearn: interrupted", file=sys.stderr)
        return 130
    except (ValueError, OSError, MemoryError, ImportError) as error:
        print("gprlearn: error:", *str(error).split(), file=sys.stderr)
        return 1
    return status
