"""The memory budget, and the limits that a container or batch job sets."""

import inspect

import numpy as np
import psutil
import pytest

import stes
from stes.runtime import cgroups, fits_in_memory, memory, parallel_map, spare_memory, threads


def held():
    return psutil.Process().memory_info().rss


def test_what_the_process_holds_counts_against_the_budget():
    with stes.set_memory_budget(held() + 150e6):
        fits_in_memory(100e6, "The job", "")
        ballast = np.ones(100_000_000, np.uint8)
        with pytest.raises(stes.LimitError, match=r"^The job would need 100 MB, .* Do less\.$"):
            fits_in_memory(ballast.nbytes, "The job", "Do less.")


@pytest.mark.parametrize("brief", [False, True])
def test_work_that_outgrows_the_budget_is_stopped(brief, monkeypatch):
    monkeypatch.setattr(memory, "_CHECK_SECONDS", 0)
    kept = []
    with stes.set_memory_budget(held() + 100e6), pytest.raises(stes.LimitError, match=r"^Hoarding"):
        kept.extend(
            np.ones(5_000_000) for _ in parallel_map(abs, range(9), label="Hoarding", brief=brief)
        )
    assert len(kept) < 9


def test_a_tiny_job_runs_in_a_full_process():
    with stes.set_memory_budget("10MB"):
        assert spare_memory() == 100e3
        fits_in_memory(100e3, "The job", "")
        with pytest.raises(stes.LimitError):
            fits_in_memory(101e3, "The job", "")


def test_python_overrides_the_environment_until_the_block_ends(monkeypatch):
    monkeypatch.setenv("STES_MEMORY", "1GiB")
    with stes.set_memory_budget("900GB"), stes.set_memory_budget(None):
        fits_in_memory(800e9, "The job", "")
    with pytest.raises(stes.LimitError, match=r"1\.1 GB \(set by STES_MEMORY\)"):
        fits_in_memory(800e9, "The job", "")


@pytest.mark.parametrize("size", ["lots", "-1GB", 0, "2 parsecs", float("nan"), [1]])
def test_a_budget_must_be_a_size(size):
    with pytest.raises(stes.InputError, match="such as 2GB"):
        stes.set_memory_budget(size)


def test_every_analysis_takes_a_budget():
    functions = [getattr(stes.analyze, name) for name in stes.analyze.__all__ if name.islower()]
    assert all("memory" in inspect.signature(each).parameters for each in functions)
    series = stes.datasets.gauge_network()
    with pytest.raises(stes.LimitError, match="set by `memory=`"):
        stes.analyze.detect(series, when=">= 1", memory="1kB")


def test_a_command_writes_its_result_under_its_budget(run, tmp_path, monkeypatch):
    (tmp_path / "rain.csv").write_text("date,a\n2020-01-01,1\n2020-01-02,0\n")
    monkeypatch.setattr("stes.model.matrix.export._BYTES_PER_RUN", 5e9)
    result = run("detect", tmp_path / "rain.csv", "--when", ">= 1", "--memory", "4GB")
    assert result.code == 2
    assert "budget is 4.0 GB (set by --memory)" in result.err


SLURM_V2 = {
    "membership": "0::/slurm/job_7/step_0/task_0\n",
    "slurm/job_7/memory.max": "4000000000\n",
    "slurm/job_7/cpu.max": "50000 100000\n",
    "slurm/job_7/step_0/task_0/memory.max": "max\n",
    "slurm/job_7/step_0/task_0/cpu.max": "max 100000\n",
    "slurm/job_8/memory.max": "1000\n",
}
DOCKER_V1 = {
    "membership": "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n1:name=systemd:/docker/abc\n",
    "memory/memory.limit_in_bytes": "4000000000\n",
    "cpu,cpuacct/cpu.cfs_quota_us": "100000\n",
    "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
}


@pytest.mark.parametrize("files", [SLURM_V2, DOCKER_V1], ids=["slurm-v2", "docker-v1"])
def test_the_limits_of_a_container_or_job_hold(files, tmp_path, monkeypatch, request):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cgroups, "_MOUNT", tmp_path)
    monkeypatch.setattr(cgroups, "_MEMBERSHIP", tmp_path / "membership")
    for name in ("STES_MEMORY", "NUMBA_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    for cached in (cgroups.cpu_quota, memory._default_budget):
        cached.cache_clear()
        request.addfinalizer(cached.cache_clear)
    assert threads() == 1
    with pytest.raises(stes.LimitError, match=r"3\.0 GB \(75% of this container's or job's limit"):
        fits_in_memory(3e9, "The job", "")
