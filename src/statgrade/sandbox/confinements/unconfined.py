"""No confinement: student code can do whatever the user who runs statgrade can."""

from pathlib import Path

from statgrade.sandbox.confinements.base import Confinement


class Unconfined(Confinement):
    """For the staff's own notebooks where nothing better exists, and for `--unconfined`."""

    @classmethod
    def is_usable(cls) -> bool:
        return True

    def restrict(self, scratch: Path) -> None:
        """Take nothing away."""
