"""A one-node Slurm from Debian's packages, in a network namespace that has only loopback."""

import os
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager

PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "unshare", "nsenter", "ip")

# The node claims four CPUs whatever it has, and a requeued job waits seconds instead of minutes.
CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket,cred_expire=10
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=sched_interval=1,batch_sched_delay=0,bf_interval=1
SlurmdParameters=config_overrides
KillWait=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=4096
PartitionName=main Nodes=localhost Default=YES State=UP
"""
# Slurm resolves no name on a machine whose only address is 127.0.0.1.
NETWORK = "hostname localhost && ip link set lo up && ip address add 127.0.0.2/8 dev lo"


def lacking():
    """Why the cluster cannot start here, if it cannot."""
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        return f"needs {', '.join(missing)}: apt-get install slurm-wlm munge iproute2"
    if subprocess.run(["unshare", "--net", "--uts", "true"], check=False).returncode:
        return "needs root, to give Slurm a network of its own"
    return None


def wait_for(condition, what, seconds=150):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


@contextmanager
def _daemon(command, **options):
    with subprocess.Popen([str(word) for word in command], **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def cluster(folder):
    """Yields the words to put before a command to run it on the cluster's login node."""
    for name in ("state", "spool"):
        (folder / name).mkdir(parents=True)
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder))
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    munge = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
    holder = ["unshare", "--net", "--uts", "sh", "-c", f"{NETWORK} && echo && exec sleep 3600"]
    with ExitStack() as stack:
        log = stack.enter_context((folder / "daemons.log").open("w"))
        namespace = stack.enter_context(_daemon(holder, stdout=subprocess.PIPE))
        assert namespace.stdout.readline(), "the network did not come up"
        inside = ["nsenter", f"--target={namespace.pid}", "--net", "--uts"]
        inside += ["env", f"SLURM_CONF={folder}/slurm.conf"]

        def start(*command):
            stack.enter_context(_daemon([*inside, *command], stdout=log, stderr=log))

        def is_idle():
            time.sleep(0.5)
            return b"idle" in subprocess.run([*inside, "sinfo"], capture_output=True).stdout

        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *munge)
        wait_for((folder / "munge.socket").exists, "munged")
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "localhost")
        wait_for(is_idle, f"the node; see {log.name}", 60)
        stack.callback(subprocess.run, [*inside, "scancel", "--partition=main", "--signal=KILL"])
        yield inside
