"""A command in a process of its own, to which something happens."""

import multiprocessing
import os
import resource
import signal
import sys
import threading
from contextlib import contextmanager

from clinrisk_cli.main import main
from clinrisk_cli.store.run_directory import Run

# Forks of one server, which has loaded the libraries once.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["clinrisk_cli.commands.train", "clinrisk_cli.models.linear"])


def suffer(mishap, *words) -> tuple[int, str]:
    """The exit code, and what was written to standard error."""
    ours, theirs = PROCESSES.Pipe(duplex=False)
    process = PROCESSES.Process(target=_run, args=(mishap, list(map(str, words)), theirs))
    process.start()
    theirs.close()
    with os.fdopen(os.dup(ours.fileno())) as stream:
        text = stream.read()
    process.join()
    return process.exitcode, text


def _run(mishap, words, errors):
    os.dup2(errors.fileno(), 2)
    mishap()
    sys.exit(main(words))


def signal_during(stage, number):
    ordinary = Run.stage

    @contextmanager
    def doomed(run, name):
        timer = threading.Timer(0.005, os.kill, [os.getpid(), number])
        with ordinary(run, name):
            if name == stage:
                timer.start()
            yield
            if name == stage:
                timer.join()

    signal.signal(signal.SIGINT, signal.default_int_handler)  # CI may have it ignored
    Run.stage = doomed


def disk_full_from(stage):
    ordinary = Run.stage

    def doomed(run, name):
        if name == stage:
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        return ordinary(run, name)

    Run.stage = doomed


def no_network():
    def refuse(event, arguments):
        if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto", "socket.bind"):
            print(event, arguments, file=sys.stderr, flush=True)
            os._exit(99)

    sys.addaudithook(refuse)
