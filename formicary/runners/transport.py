"""Where colonies run and how their messages travel: threads in one process, or MPI ranks."""

import os
import pickle
import sys
import time
import traceback
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

from formicary.core.checks import InputError
from formicary.runners import launcher

_SPINNING_SECONDS = 0.01
_LARGEST_GATHERED = 1 << 16  #: bytes; MPI counts those of a whole gather in 32 bits
_SECONDS_TO_JOIN = 30.0


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Threads:
    """One process, and so one rank. Kernels free the GIL, so its colonies run side by side."""

    rank, size = 0, 1

    def __init__(self, workers: int | None = None) -> None:
        self.workers = workers or available_cores()
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map[Value](self, work: Callable[[Any], Value], items: Iterable[Any]) -> list[Value]:
        """`work` on each of this rank's items."""
        listed = list(items)
        if self.workers == 1 or len(listed) <= 1:
            return [work(item) for item in listed]
        self._pool = self._pool or ThreadPoolExecutor(self.workers)
        return list(self._pool.map(work, listed))

    def together[Value](self, work: Callable[[], Value]) -> list[Value]:
        """Every rank's result of `work`, on every rank. If it fails on one, it fails on all."""
        return [work()]

    def exchange(self, outgoing: Mapping[int, Any], senders: Collection[int]) -> dict[int, Any]:
        """Send a parcel to each of some ranks, and receive one from each of `senders`."""
        return dict.fromkeys(senders, outgoing[self.rank])

    def locally[Value](self, work: Callable[[], Value]) -> Value:
        """This rank's own result of `work`. If it fails on one rank, it fails on all."""
        kept = []
        self.together(lambda: kept.append(work()))
        return kept[0]

    def from_root[Value](self, work: Callable[[], Value]) -> Value:
        """The result of `work` on rank 0, on every rank."""
        return self.together(lambda: None if self.rank else work())[0]  # type: ignore[return-value]


class Ranks(Threads):
    """MPI. A rank takes its colonies in turn."""

    def __init__(self, comm: Any) -> None:
        from mpi4py.util import pkl5  # its messages may exceed 2 GiB

        super().__init__(1)
        self._world = comm.Dup()  # so that no message of the host's is taken for one of ours
        self._large = pkl5.Intracomm(self._world)
        self.rank, self.size = comm.rank, comm.size

    def __exit__(self, *_: object) -> None:
        self._world.Free()

    def together[Value](self, work: Callable[[], Value]) -> list[Value]:
        failure = None
        try:
            outcome = pickle.dumps(work()), False
        except BaseException as error:  # a rank that left alone would hang the rest
            failure = error
            outcome = pickle.dumps(self._portable(error)), True
        outcomes = self._world.allgather(outcome if len(outcome[0]) <= _LARGEST_GATHERED else None)
        for rank in range(self.size):
            if outcomes[rank] is None:
                outcomes[rank] = self._large.bcast(outcome if rank == self.rank else None, root=rank)
        if failure is not None:
            raise failure
        for packed, failed in outcomes:
            if failed:
                raise pickle.loads(packed)
        return [pickle.loads(packed) for packed, _ in outcomes]

    def from_root[Value](self, work: Callable[[], Value]) -> Value:
        def work_or_rest() -> Any:
            try:
                return None if self.rank else work()
            finally:
                self._rest_until_all_are_here()

        return self.together(work_or_rest)[0]

    def _rest_until_all_are_here(self) -> None:
        """MPI would wait by spinning, on cores that rank 0's threads could use."""
        request, began = self._world.Ibarrier(), time.monotonic()
        try:
            while not request.Test():
                if time.monotonic() - began > _SPINNING_SECONDS:
                    time.sleep(_SPINNING_SECONDS / 10)
        finally:
            request.Wait()

    def _portable(self, error: BaseException) -> BaseException:
        if isinstance(error, KeyboardInterrupt):
            return KeyboardInterrupt()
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
            raise  # MPICH's Abort may return
        return received


def _world_of(launched: launcher.Launch) -> Any:
    import mpi4py

    alone = f"For a separate run in each process, set {launcher.SWITCH}=off"
    if "mpi4py.MPI" not in sys.modules:
        # Under the wrong launcher MPI_Init may abort, so the library is looked at first.
        mpi4py.rc(initialize=False, finalize=True)
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise InputError(
            f"started as a rank, but no MPI library could be loaded ({str(error).splitlines()[0]}); "
            f"install the extra mpi, or set MPI4PY_LIBMPI to your library. {alone}"
        ) from None
    library = MPI.get_vendor()[0]
    mismatched = "OMPI_COMM_WORLD_SIZE" in os.environ and library != "Open MPI"
    # With no such variable, srun offers the tasks no way to find each other.
    unplugged = "SLURM_STEP_NUM_TASKS" in os.environ and not any(
        name.startswith(("PMI_", "PMIX_", "OMPI_COMM_")) for name in os.environ
    )
    if not (mismatched or unplugged or MPI.Is_initialized()):
        MPI.Init_thread(MPI.THREAD_FUNNELED)
    if not MPI.Is_initialized() or MPI.COMM_WORLD.size == 1 < max(launched.ranks or 1, launched.rank + 1):
        remedy = (
            "Pass --mpi=pmi2 to srun for MPICH, or --mpi=pmix for Open MPI"
            if "SLURM_STEP_NUM_TASKS" in os.environ
            else "Use that library's own mpiexec, or set MPI4PY_LIBMPI to the launcher's library"
        )
        raise InputError(
            f"the MPI library is {library}, but the launcher belongs to another MPI or to none. "
            f"{remedy}. {alone}"
        )
    return MPI.COMM_WORLD


def _wait_for_all(world: Any) -> None:
    """A call that only some ranks make would wait for the others for ever."""
    arrived, began = world.Ibarrier(), time.monotonic()
    while not arrived.Test():
        waited = time.monotonic() - began
        if waited > _SECONDS_TO_JOIN:
            raise InputError(
                f"not every rank has made this call within {_SECONDS_TO_JOIN:g} s. Pass comm=MPI.COMM_SELF "
                "to run on this rank alone, or comm=MPI.COMM_WORLD to wait for the others without a limit"
            )
        time.sleep(min(waited / 100, 0.01))


def launched_world() -> Any:
    """The communicator of all that a launcher started, or None if this process runs by itself."""
    launched = launcher.launch()
    if launched is None or launched.alone:
        return None
    return _world_of(launched)


def connect(comm: Any = None) -> Threads:
    """The ranks of `comm`; by default those of the launcher if there is one, and otherwise threads."""
    if comm is None:
        if (comm := launched_world()) is None:
            return Threads(1 if launcher.launch() else None)
        _wait_for_all(comm)
    elif not (hasattr(comm, "Dup") and comm and not comm.Is_inter()):
        raise InputError(f"comm must be an mpi4py communicator that this rank belongs to, not {comm!r}")
    if launcher.launch():
        launcher.claim_rank()
    return Ranks(comm)
