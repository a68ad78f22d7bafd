"""What started this process, as far as its environment tells. No MPI library is needed for that."""

import multiprocessing
import os
import stat
from typing import NamedTuple

SWITCH = "FORMICARY_MPI"  #: "off" keeps a process on threads, whatever started it
# Each launcher's variables for the rank and for the number of ranks: at least so many, for the local ones.
_LAUNCHERS = (
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("PMI_ID", "MPI_LOCALNRANKS"),
    ("PALS_RANKID", "PALS_LOCAL_SIZE"),
    ("PMIX_RANK", "SLURM_STEP_NUM_TASKS"),
)
_SRUN = ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS")


class Launch(NamedTuple):
    rank: int
    ranks: int | None  #: a lower bound; None if the launcher does not say
    alone: bool  #: whether it is known that there is no other rank


def _inherited() -> bool:
    """Whether the variables are those of a rank that started this process."""
    if multiprocessing.parent_process() is not None:
        return True
    try:
        return "PMI_FD" in os.environ and not stat.S_ISSOCK(os.fstat(int(os.environ["PMI_FD"])).st_mode)
    except OSError:
        return True


def launch() -> Launch | None:
    if os.environ.get(SWITCH, "") not in ("", str(os.getpid())) or _inherited():
        return None
    # A batch script has SLURM_PROCID too, but is no step.
    for rank, size in (*_LAUNCHERS, *[_SRUN] * (int(os.environ.get(_SRUN[1], 1)) > 1)):
        if rank in os.environ:
            ranks = int(os.environ[size]) if size in os.environ else None
            return Launch(int(os.environ[rank]), ranks, ranks == 1 and "LOCAL" not in size)
    return None


def claim_rank() -> None:
    """Let the processes that this one starts know that they are no ranks."""
    os.environ[SWITCH] = str(os.getpid())


def launcher_rank() -> int:
    launched = launch()
    return launched.rank if launched else 0
