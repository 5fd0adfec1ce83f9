"""The launches of cases.cu, on the fake driver.

usage: fake_program.py DRIVER IMAGE
"""

import ctypes
import struct
import sys
from pathlib import Path

cuda = ctypes.CDLL(sys.argv[1])
kept = []


def allocate(contents, name=None):
    kept.append(ctypes.create_string_buffer(contents, len(contents) + 64))
    cuda.fake_allocate(kept[-1], ctypes.c_size_t(len(contents)), name)
    return ctypes.addressof(kept[-1])


def launch(name, us, *arguments, grid=1, block=32, stream=0):
    packed = [struct.pack("Q", value) if isinstance(value, int) else value for value in arguments]
    pointers = (ctypes.c_char_p * len(packed))(*packed)
    cuda.fake_launch(name.encode(), grid, block, pointers, ctypes.c_void_p(stream), us)


cuda.fake_start()
cuda.fake_load(Path(sys.argv[2]).read_bytes())
counting = struct.pack("1024i", *range(1024))
pool, numbers, out = allocate(counting), allocate(counting), allocate(bytes(128))
launch("_Z7aliasedPKiPidfc", 90, pool + 400, pool + 528, struct.pack("d", 0.1), struct.pack("f", -1.5), b"q")
span = struct.pack("iQQb7x", 1024, numbers, numbers + 4096, 7)
launch("_Z7spanned4SpanPi", 80, span, out)
node = 0
for value in 1, 2, 3:
    node = allocate(struct.pack("Qi4x", node, value))
launch("_Z6linkedPK4NodePi", 70, node, out)
allocate(span, b"table")
allocate(counting[:128], b"totals")
launch("_Z9variablesv", 60)
for grid, block in (1, 32), (2, 128), (50, 64):
    launch("_Z7growingPi", 40, pool, grid=grid, block=block)
launch("_Z6summedPf", 10, allocate(bytes(16)))
launch("_Z5largePi", 20, allocate(bytes(4 << 20)))
launch("_Z7graphedPi", 20, out, stream=5)
print("no error 13")
sys.exit(7)
