"""The values of a JSON Lines file or of a JSON file, read a part at a time."""

import gzip
import json
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from .errors import InputError

PART_CHARACTERS = 1 << 20


def parse_any_layout(text: str, lines_before: int, path: Path) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    while True:
        while text[position : position + 1].isspace():
            position += 1
        if position == len(text):
            return
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            if position + lines_before == 0 or "\n" in text[position:]:
                line = lines_before + (text.count("\n", 0, position) + 1 if text[position] == "{" else error.lineno)
                raise InputError(f"{path}:{line}: not JSON ({error.msg}); save records with `gpuchar -o`") from None
            print(f"gpuchar-plot: {path}: the last line is cut short, and left out", file=sys.stderr)
            return
        yield value


def parse_lines(file: TextIO, path: Path) -> Iterator[Any]:
    """Many lines parsed as one array share the strings of their keys, which halves the memory."""
    lines_before = 0
    while lines := file.readlines(PART_CHARACTERS):
        values = []
        with suppress(json.JSONDecodeError):
            values = json.loads(f"[{','.join(lines)}]")
        if len(values) != len(lines):
            yield from parse_any_layout("".join(lines) + file.read(), lines_before, path)
            return
        yield from values
        lines_before += len(lines)


def parse(path: Path) -> Iterator[Any]:
    try:
        opener = gzip.open if path.suffix == ".gz" else open
        with opener(path, "rt", encoding="utf-8-sig") as file:
            for value in parse_lines(file, path):
                yield from value if isinstance(value, list) else [value]
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; give the file as `gpuchar -o` wrote it") from None
