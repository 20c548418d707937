"""RSA jobs. On files they match `openssl pkeyutl` without padding.

A key comes from a PEM file, or from a seed, and is then the same on every machine. A seeded key
that is in the cache needs no pycryptodome, so that is imported where it is used.
"""

import itertools
import re
from pathlib import Path
from typing import NamedTuple

from missrate.host import files, resources
from missrate.model.errors import InputError
from missrate.targets.job import Job, KernelInput, Recipe, pack_job, seeded_bytes

MOST_BLOCKS = 256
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


def make_job(given: KernelInput) -> Job:
    bits = given.number("bits")
    key = read_key(Path(given.key)) if given.key else seeded_key(bits, given.number("seed"))
    if given.parameters["op"] == "encrypt":
        exponent, exponent_bits = key.e, key.e.bit_length()
    elif key.d is None:
        raise InputError(f"{given.key} is a public key, which cannot decrypt. Use --op encrypt.")
    else:
        # The private exponent's own length is a secret too.
        exponent, exponent_bits = key.d, bits

    size = -(-bits // 8)
    if given.content is None:
        numbers = [int.from_bytes(given.seeded("message", size + 8), "big") % key.n]
    else:
        numbers = _blocks(given.content, size, key.n, given.file)
    return modexp_job(numbers, exponent, exponent_bits, key.n)


def key_bits(file: str) -> int:
    return read_key(Path(file)).n.bit_length()


def number_bytes(given: KernelInput) -> int:
    """Of a number as long as the modulus, in whole limbs."""
    return 8 * -(-given.number("bits") // 64)


def modexp_job(numbers: list[int], exponent: int, exponent_bits: int, n: int) -> Job:
    limbs, size = -(-n.bit_length() // 64), -(-n.bit_length() // 8)

    def encode(*values: int) -> bytes:
        return b"".join(value.to_bytes(8 * limbs, "little") for value in values)

    def big_endian(answer: bytes) -> bytes:
        return b"".join(answer[at : at + size][::-1] for at in range(0, len(answer), 8 * limbs))

    stdin = pack_job([limbs, exponent_bits], encode(exponent), encode(n), encode(*numbers))
    expected = encode(*(pow(number, exponent, n) for number in numbers))
    return Job(stdin, expected, "Python's pow", big_endian, len(numbers))


def _blocks(content: bytes, size: int, n: int, file: Path | None) -> list[int]:
    if not content or len(content) % size or len(content) > MOST_BLOCKS * size:
        raise InputError(
            f"{file} has {len(content):,} bytes. RSA without padding takes blocks as long as the "
            f"modulus, {size} bytes, and at most {MOST_BLOCKS} of them."
        )
    numbers = [
        int.from_bytes(content[at : at + size], "big") for at in range(0, len(content), size)
    ]
    if max(numbers) >= n:
        raise InputError(f"{file} holds a number not below the modulus. Start it with a zero byte.")
    return numbers


RECIPE = Recipe(make_job, key_bits, hot_unit=number_bytes)
