"""Roles, comparisons and verdicts, as records get them when they are read."""

import made_up


def shown(gpuchar, folder, results):
    records = gpuchar.results("show", made_up.save(folder, results))
    return [(record["variant"], record.get("role"), record.get("verdict")) for record in records]


def test_records_of_the_first_release_get_the_fields(gpuchar, tmp_path):
    times = {"flat": 10, "cdp": 30, "dtbl": 10.1, "ideal": 5, "cdp-warp": None}
    assert shown(gpuchar, tmp_path, [made_up.result("nested", "amr", *pair) for pair in times.items()]) == [
        ("flat", "baseline", "best"),
        ("cdp", "baseline", "slower"),
        ("dtbl", "candidate", "tied"),
        ("ideal", "bound", None),
        ("cdp-warp", None, None),
    ]


def test_only_the_same_work_on_the_same_input_and_gpu_competes(gpuchar, tmp_path):
    def spmv(value, params=(), **fields):
        return made_up.result("sweep", "spmv", "vector", value, params={"cache": "warm", **dict(params)}, **fields)

    others = [spmv(2, {"cache": "cold"}), spmv(3, input="b"), spmv(4, input_hash="f"), spmv(5, gpu="Another")]
    verdicts = [verdict for _, _, verdict in shown(gpuchar, tmp_path, [spmv(1), *others, spmv(6, {"block": 64})])]
    assert verdicts == ["best"] * 5 + ["slower"]


def test_stored_verdicts_stand_unless_runs_are_merged(gpuchar, tmp_path):
    def timed(variant, value, verdict):
        return made_up.result("s", "b", variant, value, role="candidate", comparison="work", verdict=verdict)

    first = [timed("a", 10.1, "best"), timed("b", 10, "tied")]
    assert [verdict for _, _, verdict in shown(gpuchar, tmp_path, first)] == ["best", "tied"]
    merged = shown(gpuchar, tmp_path, [*first, timed("retried", 5, "best")])
    assert [verdict for _, _, verdict in merged] == ["slower", "slower", "best"]
