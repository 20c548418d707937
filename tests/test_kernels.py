"""Every implementation against the standards' vectors and against other libraries, natively."""

import ctypes
import ctypes.util
import random
from pathlib import Path

import pytest
from Crypto.Cipher import AES, Salsa20

from missrate.host import process
from missrate.targets import salsa20
from missrate.targets.catalogue import load_kernel
from missrate.targets.job import pack_job
from missrate.targets.kernel_build import build_target
from missrate.targets.rsa import modexp_job, seeded_key
from support import profile, run

CTR, CBC, ECB = range(3)


def each_impl(kernel):
    return pytest.mark.parametrize(
        "impl",
        [
            pytest.param(name, marks=pytest.mark.skipif(bool(impl.lacking()), reason="CPU"))
            for name, impl in load_kernel(kernel).impl.items()
        ],
    )


def answer(kernel, impl, job, opt="O2"):
    executable = build_target(kernel, impl, opt).executable
    finished = process.run(process.Command([str(executable)]), stdin=job)
    assert finished.status == 0
    return finished.stdout


def aes(impl, key, mode, decrypt, iv, data, opt="O2"):
    return answer("aes", impl, pack_job([8 * len(key), mode, decrypt], key, iv, data), opt)


@each_impl("aes")
def test_aes_gives_the_vectors_of_fips_197(impl):
    plain = bytes.fromhex("00112233445566778899aabbccddeeff")
    for length, due in (
        (16, "69c4e0d86a7b0430d8cdb78070b4c55a"),
        (24, "dda97ca4864cdfe06eaf70a0ec0d7191"),
        (32, "8ea2b7ca516745bfeafc49904b496089"),
    ):
        key = bytes(range(length))
        assert aes(impl, key, ECB, 0, b"", plain).hex() == due
        assert aes(impl, key, ECB, 1, b"", bytes.fromhex(due)) == plain


@each_impl("aes")
def test_aes_modes_give_the_vectors_of_sp_800_38a(impl):
    key = bytes.fromhex("2b7e151628aed2a6abf7158809cf4f3c")
    plain = bytes.fromhex("6bc1bee22e409f96e93d7e117393172aae2d8a571e03ac9c9eb76fac45af8e51")
    cbc = "7649abac8119b246cee98e9b12e9197d5086cb9b507219ee95db113a917678b2"
    ctr = "874d6191b620e3261bef6864990db6ce9806f66b7970fdff8617187bb9fffdff"
    assert aes(impl, key, CBC, 0, bytes(range(16)), plain).hex() == cbc
    assert aes(impl, key, CBC, 1, bytes(range(16)), bytes.fromhex(cbc)) == plain
    assert aes(impl, key, CTR, 0, bytes(range(0xF0, 0x100)), plain).hex() == ctr


@each_impl("aes")
@pytest.mark.parametrize("opt", ["O0", "O2"])
def test_aes_with_odd_lengths_and_counter_carries(impl, opt):
    draw = random.Random(1)
    for length in (0, 1, 15, 17, 63, 64, 65, 127, 128, 129, 200, 517, 4099):
        for wraps_at in (8, 32, 64, 128):
            key, data = draw.randbytes(draw.choice([16, 24, 32])), draw.randbytes(length)
            start = (draw.getrandbits(128) >> wraps_at << wraps_at) - draw.randrange(1, 12)
            iv = (start % 2**128).to_bytes(16, "big")
            due = AES.new(key, AES.MODE_CTR, nonce=b"", initial_value=iv).encrypt(data)
            assert aes(impl, key, CTR, 0, iv, data, opt) == due
        blocks = data[: length - length % 16]
        for mode, cipher in (CBC, AES.new(key, AES.MODE_CBC, iv)), (ECB, AES.new(key, 1)):
            due = cipher.encrypt(blocks)
            assert aes(impl, key, mode, 0, iv, blocks, opt) == due
            assert aes(impl, key, mode, 1, iv, due, opt) == blocks


def sodium_xor(name, key, nonce, data, *first_block):
    out = ctypes.create_string_buffer(len(data))
    function = getattr(ctypes.CDLL(ctypes.util.find_library("sodium")), f"crypto_stream_{name}")
    function(out, data, ctypes.c_uint64(len(data)), nonce, *map(ctypes.c_uint64, first_block), key)
    return out.raw


@each_impl("salsa20")
def test_salsa20_gives_the_specifications_expansion_example(impl):
    key, nonce = bytes([*range(1, 17), *range(201, 217)]), bytes(range(101, 109))
    block = int.from_bytes(bytes(range(109, 117)), "little")
    stream = answer("salsa20", impl, pack_job([20, block], key, nonce, bytes(64)))
    assert list(stream[:8]) == [69, 37, 68, 39, 41, 15, 107, 193]


@each_impl("salsa20")
@pytest.mark.parametrize("opt", ["O0", "O2"])
def test_salsa20_with_odd_lengths_fewer_rounds_and_counter_carries(impl, opt):
    draw = random.Random(2)
    key, nonce = draw.randbytes(32), draw.randbytes(8)

    def ours(rounds, block, data):
        return answer("salsa20", impl, pack_job([rounds, block], key, nonce, data), opt)

    for length in (0, 1, 63, 64, 65, 255, 256, 511, 513, 1024, 1025, 1600, 2048, 5000):
        data = draw.randbytes(length)
        assert ours(20, 0, data) == Salsa20.new(key, nonce).encrypt(data)
        for rounds, name in (12, "salsa2012_xor"), (8, "salsa208_xor"):
            due = sodium_xor(name, key, nonce, data)
            assert ours(rounds, 0, data) == due
            assert salsa20.reference_xor(key, nonce, rounds, 0, data) == due
        block = 2**32 - draw.randrange(1, 20)
        assert ours(20, block, data) == sodium_xor("salsa20_xor_ic", key, nonce, data, block)


@each_impl("rsa")
def test_modexp_agrees_with_pow_on_awkward_numbers(impl):
    draw = random.Random(3)
    for bits in (128, 129, 191, 192, 320, 511, 512, 513, 1024, 1536, 2048, 4095, 4096):
        top = 1 << bits - 1
        for n in (draw.getrandbits(bits) | top | 1, 2 * top - 1, top + 1):
            length = bits if bits <= (320 if impl == "bitserial" else 1024) else 13
            for exponent in (1, 2, draw.getrandbits(length) | 1, 2**length - 1):
                job = modexp_job([0, 1, n - 1, draw.randrange(n)], exponent, length, n)
                assert answer("rsa", impl, job.stdin) == job.expected, (bits, n, exponent)


@each_impl("rsa")
def test_a_power_that_is_a_multiple_of_the_modulus_comes_out_as_zero(impl):
    job = modexp_job([3**60], 2, 2, 3**100)
    assert answer("rsa", impl, job.stdin) == bytes(24)


@pytest.mark.parametrize("bits", [128, 333, 1024])
def test_seeded_keys_are_real_keys_of_the_length_asked_for(bits):
    key = seeded_key(bits, 7)
    assert key.n.bit_length() == bits
    assert pow(pow(12345, key.e, key.n), key.d, key.n) == 12345


@pytest.mark.parametrize("mode", ["ctr", "cbc", "ecb"])
def test_aes_files_agree_with_the_openssl_command(mode):
    key, iv = "a1" * 24, "ff" * 15 + "fd"
    Path("plain").write_bytes(random.Random(4).randbytes(1000 if mode != "ecb" else 992))
    due = run("openssl", "enc", f"-aes-192-{mode}", "-K", key, "-iv", iv, "-in", "plain")
    line = f"run aes --no-perf --mode {mode} --key {key} --iv {iv}"
    profile(f"{line} --input plain --output sealed")
    assert Path("sealed").read_bytes() == due
    profile(f"{line} --op decrypt --input sealed --output opened")
    assert Path("opened").read_bytes() == Path("plain").read_bytes()


def test_rsa_files_agree_with_the_openssl_command():
    run("openssl", "genrsa", "-out", "key.pem", "1024")
    Path("plain").write_bytes(b"\0" + random.Random(5).randbytes(127))
    unpadded = ("-pkeyopt", "rsa_padding_mode:none")
    due = run("openssl", "pkeyutl", "-encrypt", "-inkey", "key.pem", *unpadded, "-in", "plain")
    profile("run rsa --no-perf --key key.pem --op encrypt --input plain --output sealed")
    assert Path("sealed").read_bytes() == due
    profile("run rsa --no-perf --key key.pem --input sealed --output opened")
    assert Path("opened").read_bytes() == Path("plain").read_bytes()
