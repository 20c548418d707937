"""RSA jobs. On files they match `openssl pkeyutl` without padding."""

from pathlib import Path

from missrate.model.errors import InputError
from missrate.targets.job import Job, KernelInput, Recipe, pack_job
from missrate.targets.rsa_keys import read_key, seeded_key

MOST_BLOCKS = 256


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
