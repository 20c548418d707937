"""Our fastest kernels' time over the libraries', side by side in one process."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from measure import Figure, profile
from missrate.targets.catalogue import load_kernel

# GMP cannot keep a prepared modulus, so against it our set-up is timed too.
TARGETS = (
    ("aes", "aesni", "--bytes 16K", "openssl", 1.03),
    ("aes", "aesni", "--bytes 64", "openssl", 0.8),
    ("salsa20", "avx2", "--bytes 16K", "libsodium", 1.0),
    ("salsa20", "avx512", "--bytes 16K", "libsodium", 0.6),
    ("rsa", "mulx", "--bits 1024 --part whole", "gmp", 0.9),
    ("rsa", "mulx", "--bits 2048 --part whole", "gmp", 0.9),
    ("rsa", "mulx", "--bits 1024", "openssl", 1.1),
    ("rsa", "mulx", "--bits 2048", "openssl", 1.1),
)


def figures() -> Iterator[Figure]:
    for kernel, impl, options, peer, target in TARGETS:
        name = f"{kernel} {impl} {options} over {peer}"
        if lacking := load_kernel(kernel).impl[impl].lacking():
            yield Figure(name, None, "x", remark=f"this processor lacks {lacking[0]}")
            continue
        profile(f"bench {kernel} --impl {impl} {options} --peers --samples 301 --out timed")
        result = json.loads(Path("timed/result.json").read_text())
        timings = {each["impl"]: each["timing"] for each in result["measurements"]}
        if peer not in timings:
            yield Figure(name, None, "x", remark=f"{peer} is not installed")
            continue
        ours, theirs = (median(timings[n]["ticks"]) / timings[n]["units"] for n in (impl, peer))
        remark = f"{ours:.4g} and {theirs:.4g} ticks; {result['tools'][peer]}"
        yield Figure(name, ours / theirs, "x", target, remark=remark)
