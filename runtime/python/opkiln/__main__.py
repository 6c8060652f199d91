"""The `opkiln` command."""

import os
import signal
import sys

from ._compiler import find_compiler
from ._errors import CompileError


def main() -> None:
    try:
        compiler = str(find_compiler())
    except CompileError as error:
        sys.exit(f"error: {error}")
    # Python ignores this signal, and a program that it executes would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(compiler, [compiler, *sys.argv[1:]])


if __name__ == "__main__":
    main()
