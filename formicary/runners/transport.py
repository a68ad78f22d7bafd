"""Where colonies run and how their messages travel: threads in one process, or MPI ranks."""

import os
import pickle
import sys
import traceback
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from formicary.envs.basics import InputError

Value = TypeVar("Value")
_LAUNCHER_SIZES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE")
_LAUNCHER_RANKS = ("PMI_RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def launcher_rank() -> int:
    """This process's rank by the launcher's account, which needs no working MPI library."""
    return next((int(os.environ[name]) for name in _LAUNCHER_RANKS if name in os.environ), 0)


class Threads:
    """One process, and so one rank. Kernels free the GIL, so its colonies run side by side."""

    rank, size = 0, 1

    def __init__(self, workers: int | None = None) -> None:
        self.workers = workers or available_cores()
        self._pool: ThreadPoolExecutor | None = None

    def map(self, work: Callable[[Any], Value], items: Iterable[Any]) -> list[Value]:
        """`work` on each of this rank's items."""
        listed = list(items)
        if self.workers == 1 or len(listed) <= 1:
            return [work(item) for item in listed]
        self._pool = self._pool or ThreadPoolExecutor(self.workers)
        return list(self._pool.map(work, listed))

    def together(self, work: Callable[[], Value]) -> list[Value]:
        """Every rank's result of `work`, on every rank. If it fails on one, it fails on all."""
        return [work()]

    def exchange(self, outgoing: Mapping[int, Any], senders: Collection[int]) -> dict[int, Any]:
        """Send a parcel to each of some ranks, and receive one from each of `senders`."""
        return dict.fromkeys(senders, outgoing[self.rank])

    def locally(self, work: Callable[[], Value]) -> Value:
        """This rank's own result of `work`. If it fails on one rank, it fails on all."""
        kept = []
        self.together(lambda: kept.append(work()))
        return kept[0]

    def from_root(self, work: Callable[[], Value]) -> Value:
        """The result of `work` on rank 0, on every rank."""
        return self.together(lambda: None if self.rank else work())[0]  # type: ignore[return-value]


class Ranks(Threads):
    """MPI. A rank takes its colonies in turn."""

    def __init__(self, world: Any) -> None:
        from mpi4py.util import pkl5  # its messages may exceed 2 GiB

        super().__init__(1)
        self._world, self._large = world, pkl5.Intracomm(world)
        self.rank, self.size = world.rank, world.size

    def together(self, work: Callable[[], Value]) -> list[Value]:
        failure = None
        try:
            outcome = pickle.dumps(work()), False
        except BaseException as error:  # a rank that left alone would hang the rest
            failure = error
            outcome = pickle.dumps(self._portable(error)), True
        outcomes = self._world.allgather(outcome)
        if failure is not None:
            raise failure
        for packed, failed in outcomes:
            if failed:
                raise pickle.loads(packed)
        return [pickle.loads(packed) for packed, _ in outcomes]

    def _portable(self, error: BaseException) -> BaseException:
        if isinstance(error, InputError | OSError):
            return InputError(str(error)) if isinstance(error, InputError) else OSError(*error.args)
        return RuntimeError(f"rank {self.rank} failed:\n{''.join(traceback.format_exception(error))}")

    def exchange(self, outgoing: Mapping[int, Any], senders: Collection[int]) -> dict[int, Any]:
        try:
            sending = [
                self._large.isend(parcel, rank) for rank, parcel in outgoing.items() if rank != self.rank
            ]
            received = {
                rank: outgoing[rank] if rank == self.rank else self._large.recv(source=rank)
                for rank in sorted(senders)
            }
            for request in sending:
                request.wait()
        except Exception:
            # The others wait for this rank's messages, so there is no way left to tell them.
            traceback.print_exc()
            sys.stderr.flush()
            self._world.Abort(1)
        return received


def connect() -> Threads:
    """MPI if a launcher started this process, and threads otherwise."""
    launched = max(int(os.environ.get(name, 1)) for name in _LAUNCHER_SIZES)
    if not any(name in os.environ for name in _LAUNCHER_RANKS):
        return Threads()
    import mpi4py

    if "mpi4py.MPI" not in sys.modules:
        # Under the wrong launcher MPI_Init may abort, so the library is looked at first.
        mpi4py.rc(initialize=False, finalize=True)
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise InputError(
            f"started by mpiexec, but no MPI library could be loaded ({str(error).splitlines()[0]}); "
            "install the extra mpi, or set MPI4PY_LIBMPI to your library"
        ) from None
    library = MPI.get_vendor()[0]
    mismatched = "OMPI_COMM_WORLD_SIZE" in os.environ and library != "Open MPI"
    if not (mismatched or MPI.Is_initialized()):
        MPI.Init_thread(MPI.THREAD_FUNNELED)
    if mismatched or MPI.COMM_WORLD.size == 1 < max(launched, launcher_rank() + 1):
        raise InputError(
            f"the MPI library is {library}, but the launcher belongs to another MPI. Use that library's "
            "own mpiexec, or set MPI4PY_LIBMPI to the launcher's library"
        )
    return Ranks(MPI.COMM_WORLD)
