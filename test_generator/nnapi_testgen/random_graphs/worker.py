"""Keeps the library in a process of its own, so that a crash or a hang is one more finding."""

import multiprocessing
import signal
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from ..errors import GeneratorError
from . import comparison, other_library
from .comparison import Verdict
from .library import Library
from .recipes import Recipe, build

_PATIENCE_SECONDS = 120


def _serve(path: str, device: str | None, connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        library = Library(path, device)
        judge = comparison.judge if library.is_nnapid else other_library.judge
        connection.send(None)
        while True:
            recipe = connection.recv()
            try:
                trial = build(recipe)
                connection.send(judge(library, trial) if trial.graph.operations else Verdict())
            except Exception as error:
                raise GeneratorError(f"cannot try graph {recipe.index}: {error!r}") from error
    except GeneratorError as error:
        connection.send(error)
    except EOFError:
        pass


class Worker:
    """For one thread at a time. Its process starts on demand, and again after a crash."""

    def __init__(self, library_path: str, device: str | None = None) -> None:
        self._device = device
        self._library_path = library_path
        self._running: tuple[BaseProcess, Connection] | None = None

    def _start(self) -> tuple[BaseProcess, Connection]:
        # Forking from a server that has imported everything makes a restart after a crash cheap.
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([__name__])
        ours, theirs = context.Pipe()
        process = context.Process(
            target=_serve, args=(self._library_path, self._device, theirs), daemon=True
        )
        process.start()
        theirs.close()
        try:
            error = ours.recv()
        except EOFError:
            error = GeneratorError(f"the process that loads {self._library_path} died")
        if error:
            raise error
        return process, ours

    def judge(self, recipe: Recipe) -> Verdict:
        process, connection = self._running = self._running or self._start()
        try:
            connection.send(recipe)
            if not connection.poll(_PATIENCE_SECONDS):
                self.close()
                return Verdict("hang", f"no answer in {_PATIENCE_SECONDS} seconds")
            answer: Verdict | GeneratorError = connection.recv()
        except (EOFError, OSError):
            process.join()
            status = process.exitcode or 0
            self.close()
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            return Verdict("crash", f"the library ended the process: {cause}")
        if isinstance(answer, GeneratorError):
            raise answer
        return answer

    def close(self) -> None:
        if self._running:
            process, connection = self._running
            self._running = None
            process.kill()
            process.join()
            connection.close()
