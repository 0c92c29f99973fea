"""Where work runs: in processes on this machine, on a Dask cluster, or as Slurm jobs."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from queue import LifoQueue
from types import ModuleType
from typing import Any, Literal, NamedTuple

from clinrisk_cli import __version__
from clinrisk_cli.binding import bind
from clinrisk_cli.errors import UserError
from clinrisk_cli.progress import console
from clinrisk_cli.settings import Count

THREAD_VARIABLES = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"
_ONE_AT_A_TIME = threading.Lock()


class Engine(NamedTuple):
    workers: int  # tasks that run at once
    threads: int  # that each may use
    submit: Callable[..., Future]  # takes a function and its arguments


class Demand(NamedTuple):
    cores: int  # of this machine, that may be used
    tasks: int
    folder: Path  # for the engine's own files

    def share(self, workers: int | None) -> tuple[int, int]:
        """Workers, and threads for each, that together fill the cores and no more."""
        workers = max(min(workers or self.cores, self.tasks), 1)
        return workers, max(self.cores // workers, 1)


def open_engine(
    config: Any, *, threads: int | None, tasks: int, folder: Path
) -> AbstractContextManager[Engine]:
    """The `engine` of a config, for at most `tasks` at once, with its own files in `folder`."""
    from joblib import cpu_count

    return bind(config)(Demand(threads or cpu_count(), tasks, folder))


@contextmanager
def local_processes(demand: Demand, *, workers: Count | None) -> Iterator[Engine]:
    """Each worker is a pool of its own, since a process that dies breaks its whole pool."""
    from joblib.externals.loky import ProcessPoolExecutor

    workers, threads = demand.share(workers)
    started: list[ProcessPoolExecutor] = []
    idle: LifoQueue[ProcessPoolExecutor] = LifoQueue()
    closing = threading.Event()

    def start() -> ProcessPoolExecutor:
        limits = dict.fromkeys(THREAD_VARIABLES, str(threads))
        pool = ProcessPoolExecutor(1, initializer=_begin, initargs=(os.getpid(),), env=limits)
        started.append(pool)
        return pool

    def call(function: Callable, *arguments: Any) -> Any:
        pool = idle.get()
        try:
            for _ in range(2):  # what an earlier task left in the process may be to blame
                try:
                    return pool.submit(function, *arguments).result()
                except BrokenExecutor:
                    if closing.is_set():
                        raise
                    pool = start()
            raise UserError("Its process was killed, twice: perhaps for lack of memory.")
        finally:
            idle.put(pool)

    for _ in range(workers):
        idle.put(start())
    with _waiters(workers, threads, call) as engine:
        try:
            yield engine
        finally:
            closing.set()
            for pool in started:
                pool.shutdown(kill_workers=True)


@contextmanager
def dask_cluster(demand: Demand, *, address: str | None, workers: Count | None) -> Iterator[Engine]:
    distributed = _extra("distributed", "dask")
    _extra("cryptography", "dask")
    workers, threads = demand.share(workers)
    own = {
        "n_workers": workers,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "security": True,  # one-off TLS keys, or the machine's other users could run code here
        "dashboard_address": None,
        "worker_dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        "local_directory": str(demand.folder / "dask"),
        "memory_limit": 0,
        "silence_logs": 50,
    }
    try:
        client = distributed.Client(address, set_as_default=False, **({} if address else own))
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        if address:
            if not (offered := client.nthreads().values()):
                console.print(f"Waiting for a worker to join {address}.")
            workers, threads = max(len(offered), 1), min(demand.cores, *offered or [1])
        submit = partial(client.get_executor(pure=False).submit, _on_worker, __version__)
        try:
            yield Engine(workers, threads, submit)
        except distributed.KilledWorker as error:
            raise UserError(
                "One shard has killed worker after worker, perhaps for lack of memory. "
                "Lower batch or memory_limit."
            ) from error
        except CancelledError as error:
            raise UserError("The Dask scheduler went away, or cancelled the work.") from error


def _on_worker(version: str, function: Callable, *arguments: Any) -> Any:
    if version != __version__:
        raise UserError(f"A Dask worker has clinrisk {__version__}. Install {version} there too.")
    with _ONE_AT_A_TIME:  # seeds, logs and limits are the process's, and a worker may have threads
        return function(*arguments)


@contextmanager
def slurm_jobs(
    demand: Demand,
    *,
    cluster: Literal["slurm", "local"],
    workers: Count,
    cores: Count,
    memory_gb: Count,
    minutes: Count,
    slurm: dict[str, Any],
) -> Iterator[Engine]:
    submitit = _extra("submitit", "slurm")
    try:
        executor = submitit.AutoExecutor(demand.folder / "slurm", cluster)
    except (RuntimeError, ValueError) as error:
        raise UserError(f"Cannot use engine.cluster={cluster}: {error}") from error
    executor.update_parameters(
        name="clinrisk",
        cpus_per_task=cores,
        mem_gb=memory_gb,
        timeout_min=minutes,
        slurm_additional_parameters=slurm,
    )
    queued = []

    def call(function: Callable, *arguments: Any) -> Any:
        queued.append(job := executor.submit(function, *arguments))
        return job.result()

    with _waiters(workers, cores, call) as engine:
        try:
            yield engine
        finally:
            for job in queued:
                if not job.done():
                    job.cancel(check=False)


@contextmanager
def _waiters(workers: int, threads: int, call: Callable) -> Iterator[Engine]:
    """An engine in which a thread for each worker makes the blocking `call`."""
    waiters = ThreadPoolExecutor(workers)
    try:
        yield Engine(workers, threads, lambda *task: waiters.submit(call, *task))
    finally:
        waiters.shutdown(wait=False, cancel_futures=True)


def _begin(parent: int) -> None:
    from joblib.externals.loky import process_executor

    # It would take the inputs that a worker keeps for a leak, and restart the worker.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    _follow(parent)


def _follow(parent: int) -> None:
    """End this worker when its parent ends, so that a killed sweep leaves nothing writing."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise UserError(
            f"This engine needs {module}: install clinrisk's [{extra}] extra."
        ) from error
