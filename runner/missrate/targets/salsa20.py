"""Salsa20 jobs."""

import numpy as np
from Crypto.Cipher import Salsa20
from numpy.typing import NDArray

from missrate.targets.job import (
    Job,
    KernelInput,
    Recipe,
    pack_job,
    seeded_bytes,
    shares,
    unpack_job,
)

CORE_BYTES = 4096
_MODEL = "a Python model of the specification"
_COLUMNS = ((0, 4, 8, 12), (5, 9, 13, 1), (10, 14, 2, 6), (15, 3, 7, 11))
_ROWS = ((0, 1, 2, 3), (5, 6, 7, 4), (10, 11, 8, 9), (15, 12, 13, 14))


def make_job(given: KernelInput) -> Job:
    key, nonce = given.hex_or_seeded("key", 32), given.hex_or_seeded("iv", 8)
    rounds, message = given.number("rounds"), given.message()
    stdin = pack_job([rounds, 0], key, nonce, message)
    if rounds == 20:
        return Job(stdin, Salsa20.new(key, nonce).encrypt(message), "pycryptodome")
    expected = reference_xor(key, nonce, rounds, 0, message)
    return Job(stdin, expected, _MODEL)


def reference_xor(key: bytes, nonce: bytes, rounds: int, first_block: int, message: bytes) -> bytes:
    """pycryptodome has only 20 rounds. The tests hold this model against libsodium."""
    template = b"expa" + key[:16] + b"nd 3" + nonce + bytes(8) + b"2-by" + key[16:] + b"te k"
    blocks = np.arange(-(-len(message) // 64), dtype=np.uint64) + np.uint64(first_block)
    start = np.tile(np.frombuffer(template, "<u4")[:, None], len(blocks))
    start[8:10] = blocks.view("<u4").reshape(-1, 2).T
    keystream = np.frombuffer(_core(start, rounds).T.tobytes(), np.uint8, len(message))
    return bytes((keystream ^ np.frombuffer(message, np.uint8)).tobytes())


def _core(start: NDArray[np.uint32], rounds: int) -> NDArray[np.uint32]:
    """The first axis numbers the sixteen words."""
    x = start.copy()
    for a, b, c, d in (_COLUMNS + _ROWS) * (rounds // 2):
        for target, p, q, bits in ((b, a, d, 7), (c, b, a, 9), (d, c, b, 13), (a, d, c, 18)):
            added = x[p] + x[q]
            x[target] ^= added << bits | added >> 32 - bits
    return x + start


def core_job(packed: bytes, lanes: int) -> Job:
    """The core function alone, on states laid out as salsa20.h says."""
    (rounds, *_), key, nonce, _ = unpack_job(packed)
    states = seeded_bytes(1, "states", CORE_BYTES)
    words = np.frombuffer(states, "<u4").reshape(-1, 16, lanes).swapaxes(0, 1)
    expected = _core(words, rounds).swapaxes(0, 1).tobytes()
    return Job(pack_job([rounds, 0, True], key, nonce, states), expected, _MODEL)


def for_threads(packed: bytes, threads: int) -> bytes:
    (rounds, *_), key, nonce, message = unpack_job(packed)
    return b"".join(
        pack_job([rounds, part.start // 64], key, nonce, message[part.start : part.stop])
        for part in shares(len(message), 64, threads)
    )


RECIPE = Recipe(make_job, for_threads=for_threads, core_job=core_job)
