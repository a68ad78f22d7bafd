"""A real Slurm on one node, and a run across two hosts. `make clusters` runs this, as root.

Each host is a network namespace of the test's own, with no way out.
"""

import contextlib
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import formicary
from benchmarks.measuring import command
from tests.support import ROOT, final_state, saved_iterations, wait_until

SLURM = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=ALL Default=YES
"""


def ip(words):
    return subprocess.check_output(["ip", *words.split()], text=True)


@pytest.fixture
def hosts():
    """Two namespaces joined by one cable, at 192.0.2.1 and 192.0.2.2."""
    names = [f"formicary-{os.getpid()}-{number}" for number in (1, 2)]
    with contextlib.ExitStack() as stack:
        for name in names:
            ip(f"netns add {name}")
            stack.callback(ip, f"netns delete {name}")
        ip(f"-n {names[0]} link add wire type veth peer name wire netns {names[1]}")
        for number, name in enumerate(names, 1):
            ip(f"-n {name} address add 192.0.2.{number}/24 dev wire")
            for link in ("lo", "wire"):
                ip(f"-n {name} link set {link} up")
        yield names


@pytest.fixture
def slurm(hosts, tmp_path, monkeypatch):
    """Runs a command on the node."""
    Path("slurm.conf").write_text(SLURM.format(host=os.uname().nodename.partition(".")[0], folder=tmp_path))
    monkeypatch.setenv("SLURM_CONF", str(tmp_path / "slurm.conf"))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    inside = ["nsenter", f"--net=/run/netns/{hosts[0]}"]
    Path("spool").mkdir()

    def run(*words):
        return subprocess.run([*inside, *words], capture_output=True, text=True, timeout=200)

    with contextlib.ExitStack() as stack:
        for name in ("slurmctld", "slurmd"):
            stack.callback((daemon := stack.enter_context(subprocess.Popen([*inside, name, "-D"]))).terminate)
        wait_until(lambda: daemon.poll() is not None or "idle" in run("sinfo").stdout)
        assert daemon.poll() is None
        yield run
        run("scancel", "--user=root")
        wait_until(lambda: not run("squeue", "--noheader").stdout)


def test_the_manuals_script_saves_at_slurms_signal_and_resumes_in_the_next_job(slurm):
    Path("job.sh").write_text(
        re.search(r"```sh\n(#!/bin/bash.*?)```", (ROOT / "docs/clusters.md").read_text(), re.S)[1]
    )
    shutil.copy(ROOT / "formicary/data/meadow.tsp", "cities.tsp")
    for _ in range(2):
        before = saved_iterations("run.h5")
        job = slurm("sbatch", "--parsable", "--ntasks=2", "job.sh").stdout.strip()
        log = Path(f"slurm-{job}.out")
        wait_until(
            lambda before=before: (
                saved_iterations("run.h5") > before or not slurm("squeue", "--noheader").stdout
            )
        )
        slurm("scancel", "--signal=USR1", job)
        wait_until(lambda: not slurm("squeue", "--noheader").stdout)
        assert "formicary resume run.h5" in log.read_text()
    formicary.solve("cities.tsp", colonies=2, iterations=saved_iterations("run.h5"), out="threads.h5")
    assert final_state("run.h5") == final_state("threads.h5")


def test_srun_without_a_plugin_is_told_what_to_pass(slurm):
    done = slurm("srun", "--mpi=none", "--ntasks=2", "formicary", "run", "garden", "--out=a.h5")
    assert (done.returncode, done.stderr.count("--mpi=pmi2"), Path("a.h5").exists()) == (2, 1, False)


def test_a_run_across_two_hosts_equals_one_on_threads(hosts):
    # In place of ssh. A host has its own name too, or the ranks would take themselves for neighbours.
    Path("shell").write_text(
        '#!/bin/sh\nwhile [ "${1#-}" != "$1" ]; do shift; done\nnumber=${1##*.}; shift\n'
        f'exec ip netns exec {hosts[0][:-1]}$number unshare --uts --ipc sh -c "hostname host$number; $*"\n'
    )
    Path("shell").chmod(0o755)
    np.save("cities.npy", np.random.default_rng(0).random((3000, 2)))
    launcher, *rest = command("run", "cities.npy", "--iterations=30", "--out=a.h5", ranks=2)
    remote = [
        "-launcher=ssh",
        f"-launcher-exec={Path('shell').resolve()}",
        "-iface=wire",
        "-hosts=192.0.2.1,192.0.2.2",
    ]
    tcp = {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp", "FI_TCP_IFACE": "wire"}
    subprocess.run(
        [
            "ip",
            "netns",
            "exec",
            hosts[0],
            launcher,
            *(word for each in remote for word in each.split("=")),
            *rest,
        ],
        env=os.environ | tcp,
        check=True,
        timeout=200,
    )
    formicary.solve("cities.npy", colonies=2, iterations=30, out="b.h5")
    assert final_state("a.h5") == final_state("b.h5")
    sent = int(ip(f"netns exec {hosts[1]} cat /sys/class/net/wire/statistics/tx_bytes"))
    assert sent > 500_000  # the second colony's state came over the cable
