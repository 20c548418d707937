"""RSA keys: from a PEM file, or the same ones from a seed on every machine.

A seeded key that is in the cache needs no pycryptodome, so that is imported where it is used.
"""

import itertools
import re
from pathlib import Path
from typing import NamedTuple

from missrate.host import files, resources
from missrate.model.errors import InputError
from missrate.targets.job import seeded_bytes

PUBLIC_EXPONENT = 65537
_PEM_KEY = re.compile(rb"-----BEGIN ([A-Z ]*KEY)-----.*?-----END \1-----", re.DOTALL)


class RsaKey(NamedTuple):
    n: int
    e: int
    d: int | None


def read_key(path: Path) -> RsaKey:
    from Crypto.PublicKey import RSA

    content = files.read_bytes(path, 1 << 16)
    block = _PEM_KEY.search(content)
    if block and b"ENCRYPTED" in block[0]:
        raise InputError(
            f"{path} has a passphrase. Make a copy without: openssl pkey -in {path} -out plain.pem"
        )
    try:
        lines = [line.strip() for line in block[0].splitlines()] if block else [content]
        key = RSA.import_key(b"\n".join(filter(None, lines)))
    except (ValueError, IndexError, TypeError) as error:
        raise InputError(
            f"{path} is not an RSA key in PEM form. Make one with: openssl genrsa -out key.pem 2048"
        ) from error
    return RsaKey(key.n, key.e, key.d if key.has_private() else None)


def seeded_key(bits: int, seed: int) -> RsaKey:
    """Finding 2048-bit primes takes seconds, so the primes are cached."""

    def find_primes(folder: Path) -> None:
        p, q = _prime((bits + 1) // 2, seed, "p"), _prime(bits // 2, seed, "q")
        (folder / "primes").write_text(f"{p} {q}")

    folder = resources.cached_folder("rsa-keys", [str(bits), str(seed)], find_primes)
    p, q = map(int, (folder / "primes").read_text().split())
    return RsaKey(p * q, PUBLIC_EXPONENT, pow(PUBLIC_EXPONENT, -1, (p - 1) * (q - 1)))


def _prime(bits: int, seed: int, name: str) -> int:
    from Crypto.Math.Primality import test_probable_prime

    drawn = int.from_bytes(seeded_bytes(seed, f"prime {name} {bits}", bits // 8 + 1), "big")
    # With the top two bits set in both primes, their product has the full length.
    start = drawn % (1 << bits - 3) | 3 << bits - 2 | 1
    return next(
        candidate
        for candidate in itertools.count(start, 2)
        if candidate % PUBLIC_EXPONENT != 1
        and all(candidate % small for small in range(3, 1000, 2))
        and test_probable_prime(candidate)
    )
