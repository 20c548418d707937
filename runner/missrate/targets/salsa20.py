"""Salsa20 jobs."""

import numpy as np
from Crypto.Cipher import Salsa20

from missrate.targets.job import Job, KernelInput, pack_job

_COLUMNS = ((0, 4, 8, 12), (5, 9, 13, 1), (10, 14, 2, 6), (15, 3, 7, 11))
_ROWS = ((0, 1, 2, 3), (5, 6, 7, 4), (10, 11, 8, 9), (15, 12, 13, 14))


def make_job(given: KernelInput) -> Job:
    key, nonce = given.hex_or_seeded("key", 32), given.hex_or_seeded("iv", 8)
    rounds, message = given.number("rounds"), given.message()
    stdin = pack_job([rounds, 0], key, nonce, message)
    if rounds == 20:
        return Job(stdin, Salsa20.new(key, nonce).encrypt(message), "pycryptodome")
    expected = reference_xor(key, nonce, rounds, 0, message)
    return Job(stdin, expected, "a Python model of the specification")


def reference_xor(key: bytes, nonce: bytes, rounds: int, first_block: int, message: bytes) -> bytes:
    """pycryptodome has only 20 rounds. The tests hold this model against libsodium."""
    template = b"expa" + key[:16] + b"nd 3" + nonce + bytes(8) + b"2-by" + key[16:] + b"te k"
    blocks = np.arange(-(-len(message) // 64), dtype=np.uint64) + np.uint64(first_block)
    start = np.tile(np.frombuffer(template, "<u4")[:, None], len(blocks))
    start[8:10] = blocks.view("<u4").reshape(-1, 2).T
    x = start.copy()
    for a, b, c, d in (_COLUMNS + _ROWS) * (rounds // 2):
        for target, p, q, bits in ((b, a, d, 7), (c, b, a, 9), (d, c, b, 13), (a, d, c, 18)):
            added = x[p] + x[q]
            x[target] ^= added << bits | added >> 32 - bits
    keystream = np.frombuffer((x + start).T.tobytes(), np.uint8, len(message))
    return bytes((keystream ^ np.frombuffer(message, np.uint8)).tobytes())
