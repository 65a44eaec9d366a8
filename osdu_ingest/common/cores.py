"""How many cores this process may keep busy."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# The files that hold a control group's quota and period, in version 2 and in version 1.
_QUOTA_FILES = {"": ("cpu.max",), "cpu": ("cpu.cfs_quota_us", "cpu.cfs_period_us")}


def usable_cores(root: Path = Path("/")) -> int:
    """A container sees all cores of its host, so its quota counts as well."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min([allowed, *map(round, _quotas(root))]))


def _quotas(root: Path) -> Iterator[float]:
    """In cores, for the process's own control groups and all above them."""
    try:
        memberships = [line.split(":", 2) for line in (root / "proc/self/cgroup").read_text().splitlines()]
    except OSError:
        return
    for _, controllers, name in memberships:
        group = Path(name.lstrip("/"))
        for controller in _QUOTA_FILES.keys() & controllers.split(","):
            for folder in (root / "sys/fs/cgroup" / controller / each for each in (group, *group.parents)):
                with suppress(OSError, ValueError):  # no limit reads as "max" or -1
                    quota, period = " ".join((folder / file).read_text() for file in _QUOTA_FILES[controller]).split()
                    if int(quota) > 0:
                        yield int(quota) / int(period)
