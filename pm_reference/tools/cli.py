"""The process behind `pm-reference`: signal handlers, error reporting and the exit code."""

import io
import os
import signal
import sys

lazy from .commands import run_command  # imported after the signal handlers are installed

EXIT_INVALID_INPUT = 2
EXIT_SIGNAL_BASE = 128  # the shell's exit code is this plus the signal's number
EXIT_BROKEN_PIPE = 141


def print_error(message: object) -> None:
    try:
        if sys.stderr is not None:
            print(f"pm-reference: {message}", file=sys.stderr)
    except OSError:
        pass  # standard error is closed; the exit code still reports the failure


def handle_signal(signal_number: int, frame: object) -> None:
    """Exit without a traceback. A second SIGINT must not interrupt the cleanup."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if signal_number == signal.SIGTERM:
        print_error("terminated")
    raise SystemExit(EXIT_SIGNAL_BASE + signal_number)


def flush_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # Otherwise Python would retry at exit, and print an error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def main(arguments: list[str] | None = None) -> int:
    """Return the exit code: `check`'s status, 2 for invalid input, or 128 plus a signal."""
    signal.signal(signal.SIGINT, handle_signal)
    signal.signal(signal.SIGTERM, handle_signal)
    if sys.stdout is None:
        print_error("standard output is closed")
        return EXIT_INVALID_INPUT
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # an id may be any text
    try:
        try:
            return run_command(arguments)
        finally:
            flush_output()
    except BrokenPipeError:
        return EXIT_BROKEN_PIPE
    except (ValueError, OSError) as error:
        print_error(error)
    except MemoryError:
        print_error("out of memory")
    return EXIT_INVALID_INPUT
