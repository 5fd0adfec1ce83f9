"""Datasets of several files, and the flags and notices that go with a table."""

import gzip
import io
import json
import tarfile
import zipfile

import numpy as np
import pytest

DENSE = np.array([[0, 1.5, 0, 0], [2, 0, 0, -3]])
NPZ = {
    "csr": {"indptr": [0, 1, 3], "indices": [1, 0, 3], "data": [1.5, 2, -3]},
    "csc": {"indptr": [0, 1, 2, 2, 3], "indices": [1, 0, 1], "data": np.array([2, 1.5, -3], ">f4")},
    "coo": {"row": [1, 0, 1, 1], "col": [0, 1, 3, 3], "data": np.array([2, 1.5, -1, -2 + 9j], "c8")},
    "dia": {"offsets": [-1, 1, 2], "data": np.array([[2, 9, 9, 9], [9, 1.5, 0, 9], [9, 9, 0, -3]], "f2", order="F")},
    "bsr": {"indptr": [0, 1, 3], "indices": [1, 0, 3], "data": [[[1.5]], [[2]], [[-3]]]},
}
GRAPHALYTICS = {
    "g.e": b"70 5\n",
    "g.v.gz": gzip.compress(b"5\n70\n900\n"),
    "g.properties": b"graph.g.directed = false\n",
    "g-BFS": b"5 0\n70 1\n900 9\n",
}
KONECT = {"club/out.club": b"% sym unweighted\n1 2\n", "club/README.club": b"1 2\n", "club/ent.club.age": b"1 20\n"}


def metrics(gpuchar, *arguments):
    (result,) = gpuchar.results("data", "info", *arguments)
    return result["metrics"]


def save_npz(path, storage, save=np.savez_compressed, **changes):
    save(path, **{"format": storage.encode(), "shape": DENSE.shape} | NPZ[storage] | changes)
    return path


def test_every_storage_of_scipy_gives_the_same_matrix(gpuchar, tmp_path):
    for storage in NPZ:
        save_npz(tmp_path / f"{storage}.npz", storage)
    save_npz(tmp_path / "stored.npz", "csr", np.savez, format="csr", indices=np.array([1, 0, 3], "u1"))
    save_npz(tmp_path / "coords.npz", "coo", row=0, col=0, coords=[NPZ["coo"]["row"], NPZ["coo"]["col"]])
    results = gpuchar.results("data", "info", tmp_path)
    assert len(results) == 7 and len({result["input_hash"] for result in results}) == 1
    assert {"rows": 2, "cols": 4, "nnz": 3, "max_row": 2, "sum": 0.5}.items() <= results[0]["metrics"].items()
    blocks = save_npz(
        tmp_path / "blocks.npz", "bsr", indptr=[0, 1], indices=[1], data=np.array([[[1, 0], [-4, 1]]], "i1")
    )
    assert {"nnz": 4, "sum": -2}.items() <= metrics(gpuchar, blocks).items()


def test_a_faulty_npz_is_refused(gpuchar, tmp_path):
    causes = {
        save_npz(tmp_path / "range.npz", "csr", indices=[1, 0, 4]): "out of range",
        save_npz(tmp_path / "short.npz", "csr", indptr=[0, 3]): "indptr.npy has 2 items in place of 3",
        save_npz(tmp_path / "real.npz", "coo", row=[1.0, 0, 1, 1]): "row.npy: it must hold integers",
        save_npz(tmp_path / "object.npz", "csr", data=np.array([1, None, 2])): "dtype",
        save_npz(tmp_path / "vector.npz", "coo", shape=[4]): "a matrix has two",
        save_npz(tmp_path / "altered.npz", "csr", np.savez): "damaged",
        tmp_path / "dense.npz": "save_npz",
    }
    np.savez(tmp_path / "dense.npz", DENSE)
    altered = tmp_path / "altered.npz"
    altered.write_bytes(altered.read_bytes().replace(np.float64(1.5).tobytes(), np.float64(2.5).tobytes()))
    for cause, result in zip(causes.values(), gpuchar.results("data", "info", *causes, code=1), strict=True):
        assert cause in result["reason"]


@pytest.mark.parametrize(("files", "shape"), [(GRAPHALYTICS, (3, 2)), (KONECT, (2, 2))])
def test_a_download_is_one_dataset_packed_or_not(gpuchar, tmp_path, files, shape):
    with tarfile.open(tmp_path / "a.tar.bz2", "w:bz2") as tar, zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
            archive.writestr(name, content)
        archive.extractall(tmp_path / "folder")
    for operand in ("a.tar.bz2", "a.zip", "folder"):
        found = metrics(gpuchar, tmp_path / operand)
        assert (found["rows"], found["nnz"]) == shape


def test_the_cache_sees_a_change_to_any_part_or_flag(gpuchar, tmp_path):
    for name, content in GRAPHALYTICS.items():
        (tmp_path / name).write_bytes(content)
    assert metrics(gpuchar, tmp_path / "g.e")["nnz"] == 2
    (tmp_path / "g.properties").write_text("graph.g.directed = true \n")
    assert metrics(gpuchar, tmp_path / "g.e")["nnz"] == 1
    assert metrics(gpuchar, tmp_path / "g.e", "--input-format", "edge-list")["rows"] == 71
    assert metrics(gpuchar, tmp_path / "g.e", "--input-format", "edge-list", "--vertex-ids", "from-1")["rows"] == 70


def test_guesses_and_renumbering_are_told_even_from_the_cache(gpuchar, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(",0,1\n0,ann,bob\n1,bob,cyd\n")
    for _ in range(2):
        done = gpuchar.run("data", "info", path, "--format", "jsonl")
        assert "read as --edge-columns skip,src,dst" in done.stderr and "renumbered" in done.stderr
        assert json.loads(done.stdout.splitlines()[-1])["metrics"]["renumbered"] is True
    path.write_text("source,target\n0,1\n")
    assert gpuchar.run("data", "info", path).stderr == ""
    assert "renumbered" not in metrics(gpuchar, path)


@pytest.mark.parametrize("columns", ["src", "src,dst,src", "a,b"])
def test_bad_edge_columns_are_a_usage_error(gpuchar, columns):
    assert "src and dst once each" in gpuchar.run("data", "info", "@small", "--edge-columns", columns, code=2).stderr


def test_a_directory_takes_words_for_a_graph_only_where_they_show_one(gpuchar, tmp_path):
    files = {
        "friends.txt": "ann bob\nbob cyd\n",
        "bought.csv": "user,item\nann,tea\nbob,jam\n",
        "nodes.csv": "id,name\n0,ann\n1,bob\n",
        "settings.txt": "scale large\nseed fixed\n",
        "drawing.net": "*Vertices 2\n*Edges\n1 2\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    np.savez(tmp_path / "features.npz", DENSE)
    assert [result["input"] for result in gpuchar.results("data", "info", tmp_path)] == ["bought", "friends"]


def test_renumbering_does_not_depend_on_spelling_or_the_order_of_lines(gpuchar, tmp_path):
    random = np.random.default_rng(1)
    edges = [(i, int(random.integers(5000))) for i in range(5000)] * 6
    for name, spell in {"plain": str, "named": "v{}".format, "huge": lambda i: str(10**20 + 7919 * i)}.items():
        (tmp_path / f"{name}.el").write_text(
            "".join(f"{spell(a)} {spell(b)}\n" for a, b in random.permutation(edges).tolist())
        )
    results = gpuchar.results("data", "info", tmp_path)
    assert len(results) == 3 and len({result["input_hash"] for result in results}) == 1
