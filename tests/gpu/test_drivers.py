"""Drivers and GPUs unlike the one at hand, played by the mock driver."""

import pytest

from cli.runs import with_gpus

PARENT = "__global__ void child() {}\n__global__ void parent() { child<<<1, 1>>>(); }\n"


def test_a_driver_that_lacks_a_newer_version_of_a_call_is_asked_for_its_own(mock):
    (result,) = mock.results("device", "--cases", "elapsed", env=with_gpus(mock, "G"))
    assert result["status"] == "ok"


def test_an_integrated_gpu_takes_its_memory_from_the_hosts_budget(mock):
    def allocate(size, **env):
        run, result = mock.records("device", "--cases", "allocate", "--room", size, env=with_gpus(mock, "G") | env)
        return run.get("integrated"), result["status"]

    assert allocate("100T") == (None, "ok")
    assert allocate("100T", MOCK_INTEGRATED=1) == (True, "skipped")
    assert allocate("1M", MOCK_INTEGRATED=1) == (True, "ok")


@pytest.mark.cdp
@pytest.mark.parametrize(("error", "status"), [(811, "skipped"), (801, "skipped"), (200, "failed")])
def test_device_launches_under_mps_are_skipped(mock, tmp_path, error, status):
    (tmp_path / "a.cu").write_text(PARENT)
    env = with_gpus(mock, "G") | {"MOCK_LOAD_ERROR": error}
    (result,) = mock.results("device", "--cases", "cdp", "--source", tmp_path / "a.cu", env=env, code=None)
    assert result["status"] == status and ("MPS" in result["reason"]) == (status == "skipped")
