"""Kills a test cluster's worker part-way. The workers import this module."""

import os
import signal

import distributed


class Killer(distributed.WorkerPlugin):
    """While the file `armed` exists, the next worker to finish a task removes it and dies."""

    def __init__(self, armed):
        self.armed = armed

    def transition(self, key, start, finish, **_):
        if start == "executing" and "run" in key:
            try:
                self.armed.unlink()
            except FileNotFoundError:
                return
            os.kill(os.getpid(), signal.SIGKILL)
