"""The ways to confine a child, one module each. `base.py` has the interface."""

import sys

from statgrade.sandbox.confinements.base import Confinement
from statgrade.sandbox.confinements.unconfined import Unconfined

# Best first. The warm parent is a separate program, and finds a confinement here by its name.
CONFINEMENTS: dict[str, type[Confinement]] = {}
if sys.platform == "linux":
    from statgrade.sandbox.confinements.chroot import Chroot
    from statgrade.sandbox.confinements.landlock import Landlock
    from statgrade.sandbox.confinements.namespaces import Namespaces
    from statgrade.sandbox.confinements.nobody import Nobody

    CONFINEMENTS["landlock"] = Landlock
    CONFINEMENTS["namespaces"] = Namespaces
    CONFINEMENTS["chroot"] = Chroot
    CONFINEMENTS["user"] = Nobody
elif sys.platform == "darwin":
    from statgrade.sandbox.confinements.seatbelt import Seatbelt

    CONFINEMENTS["seatbelt"] = Seatbelt
CONFINEMENTS["none"] = Unconfined
