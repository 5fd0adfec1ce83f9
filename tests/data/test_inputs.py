"""Files, archives and directories as users download them."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import subprocess
import tarfile
import zipfile

import pytest

MATRIX = b"%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1.5\n3 1 2.5\n"
VECTOR = b"%%MatrixMarket matrix array real general\n3 1\n1\n2\n3\n"
EDGES = b"0 1\n1 2\n2 0\n"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def tar(files, mode="w:gz"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def outcomes(gpuchar, *inputs, **options):
    """By dataset: its entries, or why it has none."""
    results = gpuchar.results("data", "info", *inputs, **options)
    found = {result["input"]: result.get("reason") or result["metrics"]["nnz"] for result in results}
    assert len(found) == len(results)
    return found


def test_the_samples_are_one_graph_in_four_formats(gpuchar, root):
    results = gpuchar.results("data", "info", root / "datasets" / "samples")
    assert sorted(result["variant"] for result in results) == ["dimacs", "edge-list", "matrix-market", "metis"]
    assert len({result["input_hash"] for result in results}) == 4
    expected = {"rows": 5, "cols": 5, "nnz": 8, "max_row": 3, "empty_rows": 1, "sum": 38}
    for result in results:
        assert (result["input"], result["source"]) == ("kite", "static")
        assert expected.items() <= result["metrics"].items()


def test_packing_changes_nothing(gpuchar, tmp_path):
    files = {
        "plain.mtx": MATRIX,
        "gzip.mtx.gz": gzip.compress(MATRIX),
        "parts.mtx.gz": gzip.compress(MATRIX[:50]) + gzip.compress(MATRIX[50:]),
        "twice.mtx.gz": gzip.compress(gzip.compress(MATRIX)),
        "bzip.mtx.bz2": bz2.compress(MATRIX),
        "alone.mtx.lzma": lzma.compress(MATRIX, lzma.FORMAT_ALONE),
        "xz.MTX.XZ": lzma.compress(MATRIX),
        "misnamed.mtx": gzip.compress(MATRIX),
        "unpacked.mtx.gz": MATRIX,
        "collection.tar.gz": tar({"a/a_b.mtx": VECTOR, "a/a.mtx": MATRIX, "a/a_nodename.txt": b"x\n"}),
        "flat.tgz": tar({"README.txt": b"hello", "a_b.mtx": VECTOR, "._a.mtx": b"\0", "a.mtx": MATRIX}),
        "untidy.tar.gz": gzip.compress(tar({"a.mtx": MATRIX}, "w") + b"left in the writer's buffer" * 40),
        "xz-tar.tar.xz": tar({"a.mtx": MATRIX}, "w:xz"),
        "nested.tar": tar({"../outside.mtx.gz": gzip.compress(MATRIX)}, "w"),
        "zip.mtx.zip": zipped({"readme.html": b"<p>", "grafo é.mtx": MATRIX}),
    }
    if shutil.which("zstd"):
        files["zstd.mtx.zst"] = subprocess.run(["zstd"], input=MATRIX, capture_output=True, check=True).stdout
    folder = write(tmp_path / "in", files)
    results = gpuchar.results("data", "info", folder, cwd=folder)
    assert {result["input"] for result in results} == {name.split(".")[0] for name in files}
    assert len({result["input_hash"] for result in results}) == 1
    assert sorted(path.name for path in tmp_path.rglob("*") if path.is_file()) == sorted(files)


def test_damaged_and_ambiguous_packing_is_refused(gpuchar, tmp_path):
    edges = b"".join(b"%d %d\n" % (i, i * i % 1000) for i in range(5000))
    packed = gzip.compress(edges)
    causes = {
        "cut.txt.gz": (packed[: len(packed) // 2], "cut short"),
        "short.tar": (tar({"a.el": edges}, "w")[:9000], "cut short"),
        "two.tar.gz": (tar({"a.mtx": MATRIX, "b.mtx": MATRIX}), "several datasets"),
        "pair.tar.gz": (tar({"a/a.mtx": MATRIX, "b/b.mtx": MATRIX}), "several datasets"),
        "none.tar.gz": (tar({"a.c": b"int x;"}), "holds no matrix"),
        "boeing.tar.gz": (tar({"a/a.rb": b"title\n"}), "Rutherford-Boeing"),
        "inside.tar.gz": (tar({"a/a.mtx": MATRIX[:-8]}), "a/a.mtx: ends after 1 of 2"),
        "page.tar.gz": (b"<!DOCTYPE html>", "a web page"),
        "empty.mtx.gz": (gzip.compress(b""), "empty file"),
    }
    found = outcomes(gpuchar, write(tmp_path, {name: content for name, (content, _) in causes.items()}), code=1)
    for name, (_, cause) in causes.items():
        assert name in found[name.split(".")[0]] and cause in found[name.split(".")[0]]


def test_altered_bytes_that_still_parse_are_caught_by_the_checksum(gpuchar, tmp_path):
    def altered(content):
        return gzip.compress(content, compresslevel=0).replace(b"\n2 0\n", b"\n2 1\n")

    # Past any buffer, so that the checksum is not met on the way to the last edge or to tar's end mark.
    long_edges, long_tar = EDGES + b"0 1\n" * 100000, tar({"a.el": EDGES}, "w") + bytes(1 << 19)
    xz = bytearray(lzma.compress(long_tar, preset=0))
    xz[-30] ^= 1  # in its checksum
    files = {
        "short.el.gz": altered(EDGES),
        "long.el.gz": altered(long_edges),
        "parts.el.gz": gzip.compress(long_edges) + altered(EDGES),
        "archive.tar.gz": altered(long_tar),
        "member.tar": tar({"a.el.gz": altered(long_edges)}, "w"),
        "zip.zip": zipped({"a.el.gz": altered(EDGES)}),
        "xz.tar.xz": xz,
        "twice.el.gz.gz": gzip.compress(altered(long_edges)),
        "mixed.el.gz.xz": lzma.compress(altered(EDGES)),
        "deep.tar.gz": tar({"a.el.gz.gz": gzip.compress(altered(EDGES))}),
    }
    found = outcomes(gpuchar, write(tmp_path, files), code=1)
    assert len(found) == len(files) and all("damaged" in str(reason) for reason in found.values()), found


def test_a_directory_gives_its_datasets_and_counts_the_rest(gpuchar, tmp_path):
    marked = VECTOR.replace(b"\n", b"\n% name: HB/flat : b matrix\n", 1)
    data = ["well/well.mtx", "GD98_a.mtx", "GD98.mtx", "flat.mtx", 'a b/it\'s "граф" 図.v2.mtx', "no-suffix"]
    companions = {"well/well_b.mtx": VECTOR, "well/well_nodename.txt": b"1 2\n", "flat_b.mtx": marked}
    others = {"README.txt": b"1 2\n", "LICENSE": b"MIT", "a.png": b"\x89PNG\0", "notes.txt": b"hi\n", ".x.mtx": b""}
    write(tmp_path, dict.fromkeys(data, MATRIX) | companions | others | {"snap.txt": EDGES})
    (tmp_path / "well" / "loop").symlink_to(tmp_path)
    (tmp_path / "alias").symlink_to(tmp_path / "well")
    os.mkfifo(tmp_path / "pipe")
    assert outcomes(gpuchar, tmp_path) == {name.removesuffix(".mtx"): 2 for name in data} | {"snap": 3}
    notices = gpuchar.run("data", "info", tmp_path).stderr
    assert "passed over 6 files that are not data" in notices and "passed over 3 companions" in notices
    assert outcomes(gpuchar, ".", cwd=tmp_path / "a b") == {'it\'s "граф" 図.v2': 2}
    (tmp_path / "well" / "loop").unlink()
    assert outcomes(gpuchar, ".", "well_b.mtx", "well.mtx", cwd=tmp_path / "well") == {"well": 2, "well_b": 3}


def test_a_name_that_is_not_utf8_is_read(gpuchar, tmp_path):
    write(tmp_path, {os.fsdecode(b"caf\xe9.mtx"): MATRIX})
    assert list(outcomes(gpuchar, tmp_path).values()) == [2]


def test_a_bad_file_costs_one_record(gpuchar, tmp_path):
    write(tmp_path, {"a.txt": b"0 1 2 3\n", "b.mtx": MATRIX, "c.csv": "0,1\n".encode("utf-16")})
    (tmp_path / "d.mtx").symlink_to("nowhere")
    os.mkfifo(tmp_path / "e.mtx")
    found = outcomes(gpuchar, tmp_path, tmp_path / "f.mtx", code=1)
    assert found.pop("b") == 2
    causes = {"a": "three columns", "c": "UTF-16", "d": "No such file", "e": "not a regular file", "f": "No such file"}
    assert found.keys() == causes.keys()
    assert all(causes[name] in reason for name, reason in found.items())


@pytest.mark.parametrize(
    ("operand", "code", "message"), [("@tiny", 2, "@large, @small"), ("gen:tree", 2, "rmat"), (".", 1, "holds no")]
)
def test_an_operand_with_no_dataset_is_refused(gpuchar, tmp_path, operand, code, message):
    assert message in gpuchar.run("data", "info", operand, code=code, cwd=tmp_path).stderr


def test_only_symmetrize_makes_a_graph_undirected(gpuchar, tmp_path):
    write(tmp_path, {"ring.txt": b"# Undirected graph\n" + EDGES, "tall.mtx": VECTOR})
    directed = gpuchar.results("data", "info", tmp_path)
    ring, tall = gpuchar.results("data", "info", tmp_path, "--symmetrize")
    assert (directed[0]["metrics"]["nnz"], ring["metrics"]["nnz"]) == (3, 6)
    assert ring["input_hash"] != directed[0]["input_hash"]
    assert tall["status"] == "skipped" and "square" in tall["reason"]


def test_doubtful_contents_are_warned_of(gpuchar, tmp_path):
    write(tmp_path, {"cut.txt": b"# Nodes: 3 Edges: 9\n" + EDGES, "nan.mtx": MATRIX.replace(b"1.5", b"nan")})
    notices = gpuchar.run("data", "info", tmp_path).stderr
    assert "lists 3 edges, but its comment says 9" in notices and "nan.mtx: NaN or infinite values (1)" in notices
    metrics = gpuchar.results("data", "info", tmp_path / "nan.mtx")[0]["metrics"]
    assert (metrics["sum"], metrics["non_finite"]) == (None, 1)


def test_data_gen_saves_what_the_generator_gives(gpuchar, tmp_path):
    spec, path = "gen:power-law,rows=9000,cols=700,degree=2", tmp_path / "a.mtx"
    gpuchar.run("data", "gen", spec, path, "--seed", 5)
    saved, generated = gpuchar.results("data", "info", path, spec, "--seed", 5)
    assert saved["metrics"] == generated["metrics"]
    assert "--force" in gpuchar.run("data", "gen", "gen:road,side=2", path, code=2).stderr
    gpuchar.run("data", "gen", "gen:uniform,rows=0", path, "--force")
    assert outcomes(gpuchar, path) == {"a": 0}
