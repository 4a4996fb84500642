"""Where the runs of a command are made: on threads here, or on the workers of a Dask cluster."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import Executor

from mbformal.diagnosis.parallel import MAX_JOBS, executor_for
from mbformal.diagnosis.runner import Command, stop_runs
from mbformal.errors import InvalidInput

_SECONDS_TO_CONNECT = 10


@contextlib.contextmanager
def workers(
    command: Command, jobs: int | None, scheduler: str | None
) -> Iterator[tuple[Executor | None, int]]:
    """An executor and the number of runs at once. However the block ends, no run goes on after it."""
    if scheduler is None:
        with executor_for(jobs or 1, None) as threads:
            try:
                yield threads, jobs or 1
            finally:
                stop_runs(command.token)
                if threads is not None:
                    threads.shutdown(cancel_futures=True)
        return
    try:
        from distributed import Client
    except ImportError:
        raise InvalidInput(
            '--scheduler needs the dask extra: pip install ".[dask]" in a clone of mbformal'
        ) from None
    try:
        client = Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InvalidInput(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        threads_there = sum(client.nthreads().values())
        if not (jobs or threads_there):
            raise InvalidInput(f"{scheduler} has no workers; start some, or give --jobs to wait for them")
        jobs = jobs or min(threads_there, MAX_JOBS)
        try:
            with executor_for(jobs, client.get_executor()) as executor:
                yield executor, jobs
        finally:
            # Dask cannot cancel a task that has started.
            if client.status == "running":
                client.run(stop_runs, command.token, on_error="ignore")
