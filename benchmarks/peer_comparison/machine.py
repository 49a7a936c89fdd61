"""The hardware and the versions that a set of timings belongs to."""

import os
import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_info

CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
RSCRIPT = Path(sys.executable).with_name("Rscript")


def hardware() -> str:
    """The processor, its widest vector instructions and the cores in use."""
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    name = re.search(r"^model name\s*: (.+)$", text, re.MULTILINE)
    vectors = [label for flag, label in (("avx512f", "AVX-512"), ("avx2", "AVX2")) if flag in text]
    return ", ".join([name[1] if name else platform.machine(), *vectors[:1], f"{CORES} cores"])


def peer_versions() -> str:
    """The peers' versions, and the kernel and threads that their BLAS runs with."""
    rcppml = subprocess.check_output([RSCRIPT, "-e", "cat(format(packageVersion('RcppML')))"])
    packages = [f"{name} {version(name)}" for name in ("scikit-learn", "TensorLy", "NumPy")]
    blas = {
        f"{pool['internal_api']} {pool['version']} "
        f"({pool.get('architecture', 'default')} kernel, {pool['num_threads']} threads)"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    return ", ".join([f"RcppML {rcppml.decode()}", *packages, *sorted(blas)])
