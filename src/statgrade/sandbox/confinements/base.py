"""What every confinement provides."""

from abc import ABC, abstractmethod
from pathlib import Path

from statgrade.sandbox.settings import Setup


class Confinement(ABC):
    """Keeps a child from private files, the network and other processes.

    A confined child can still read Python's libraries, and read and write its scratch folder.
    `sandbox/probe.py` tests that before any student's code runs.
    """

    @classmethod
    @abstractmethod
    def is_usable(cls) -> bool:
        """Whether statgrade may try this confinement on this machine, without being asked."""

    def __init__(self, setup: Setup) -> None:
        """Do the slow preparation. Where there is a warm parent, this runs once, in it."""
        self.setup = setup

    @abstractmethod
    def restrict(self, scratch: Path) -> None:
        """Confine the calling process for good, or raise. Each child calls this once."""
