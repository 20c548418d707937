"""AES jobs. On files they match `openssl enc -K -iv`."""

from typing import Any

from Crypto.Cipher import AES
from Crypto.Util.Padding import pad, unpad

from missrate.model.errors import InputError
from missrate.targets.job import (
    Job,
    KernelInput,
    Recipe,
    pack_job,
    parse_hex,
    shares,
    unpack_job,
    with_workers,
)

MODES = ("ctr", "cbc", "ecb")


def make_job(given: KernelInput) -> Job:
    mode, decrypt = str(given.parameters["mode"]), given.parameters["op"] == "decrypt"
    key = given.hex_or_seeded("key", given.number("bits") // 8)
    iv = given.hex_or_seeded("iv", AES.block_size)
    message = given.message()
    padded_file = given.file is not None and mode != "ctr"
    if padded_file and decrypt and (not message or len(message) % AES.block_size):
        raise InputError(
            f"{given.file} has {len(message):,} bytes, but {mode.upper()} ciphertext is a whole "
            "number of 16-byte blocks. Check --mode and --op."
        )
    # Seeded messages of whole blocks are not padded, so that --bytes is the work done.
    if mode != "ctr" and not decrypt and (padded_file or len(message) % AES.block_size):
        message = pad(message, AES.block_size)
    elif mode != "ctr" and len(message) % AES.block_size:
        message = _cipher(key, mode, iv).encrypt(pad(message, AES.block_size))

    cipher = _cipher(key, mode, iv)
    expected = cipher.decrypt(message) if decrypt else cipher.encrypt(message)
    length = len(expected)
    if padded_file and decrypt:
        try:
            length = len(unpad(expected, AES.block_size))
        except ValueError as error:
            raise InputError(
                f"{given.file} does not decrypt to valid padding. Check --key, --iv and --mode."
            ) from error
    stdin = pack_job([8 * len(key), MODES.index(mode), decrypt], key, iv, message)
    return Job(stdin, expected, "pycryptodome", lambda answer: answer[:length])


def both_modes_job(given: KernelInput) -> Job:
    """For c/harness/aes_modes_driver.c. Its bytes are the four passes' together."""
    key = given.hex_or_seeded("key", given.number("bits") // 8)
    iv = given.hex_or_seeded("iv", AES.block_size)
    message = given.message()
    if extra := len(message) % AES.block_size:
        raise InputError(
            f"aes-modes takes whole 16-byte blocks, like --bytes {len(message) - extra}."
        )
    cbc, ctr = (_cipher(key, mode, iv).encrypt(message) for mode in ("cbc", "ctr"))
    half = message + bytes(len(message))
    stdin = with_workers(pack_job([8 * len(key)], key, iv, 2 * half), given.parameters["workers"])
    return Job(stdin, cbc + message + ctr + message, "pycryptodome")


def key_bits(key: str) -> int:
    return 8 * len(parse_hex(key, "--key", [16, 24, 32]))


def for_threads(packed: bytes, threads: int) -> bytes:
    """A job for each thread. CBC encryption stays whole, since each block needs the last."""
    options, key, iv, message = unpack_job(packed)
    mode, decrypt = MODES[options[1]], options[2]
    if mode == "cbc" and not decrypt:
        return packed
    jobs, size = [], AES.block_size
    for part in shares(len(message), size, threads):
        counter = (int.from_bytes(iv[:size], "big") + part.start // size) % (1 << 8 * size)
        chained = mode == "cbc" and part.start
        start = (
            message[part.start - size : part.start] if chained else counter.to_bytes(size, "big")
        )
        jobs.append(pack_job(options, key, start, message[part.start : part.stop]))
    return b"".join(jobs)


def _cipher(key: bytes, mode: str, iv: bytes) -> Any:
    if mode == "ctr":
        return AES.new(key, AES.MODE_CTR, nonce=b"", initial_value=iv)
    return AES.new(key, AES.MODE_CBC, iv) if mode == "cbc" else AES.new(key, AES.MODE_ECB)


RECIPE = Recipe(make_job, key_bits, for_threads=for_threads)
BOTH_MODES = Recipe(both_modes_job, key_bits)
