"""Run jobs on the cores that this process may use, and leave nothing running."""

import io
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Generator, Iterable
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager
from operator import call
from threading import Thread

MAX_PENDING_JOBS = 256  # submitted ahead of the job whose result is next


def exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)


def prepare_worker() -> None:
    """Ignore SIGINT, which the parent handles, and exit whenever the parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stderr = io.StringIO()  # the parent alone shows progress and reports errors
    Thread(target=exit_with_parent, daemon=True).start()


@contextmanager
def block_sigint() -> Generator[None]:
    """Block SIGINT, so that child processes start with it blocked. It is delivered on exit."""
    if sys.platform == "win32":
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def map_in_processes[Result](jobs: Iterable[Callable[[], Result]]) -> Generator[Result]:
    """Each job's result, in the order of the jobs. Close it to stop the workers."""
    with ProcessPoolExecutor(initializer=prepare_worker) as pool:
        try:
            with block_sigint():
                results = pool.map(call, jobs, buffersize=MAX_PENDING_JOBS)
            yield from results
        except BrokenProcessPool:
            raise OSError("a worker process died, so the runs are incomplete") from None
        except BaseException:
            pool.kill_workers()
            raise
