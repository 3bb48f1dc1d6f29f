"""Table look-ups and locality-sensitive hashing."""

import numpy as np

from .operands import Array
from .table import answer

SPARSE_DEPRECATED, DENSE, SPARSE = 1, 2, 3
_WORD = 1 << 64


@answer
def embedding_lookup(lookups: Array, values: Array) -> Array:
    return np.take(values, lookups, 0)


@answer
def hashtable_lookup(lookups: Array, keys: Array, values: Array) -> list[Array]:
    matches = lookups[:, None] == keys
    return [np.tensordot(matches, values, 1), matches.any(1).astype(float)]


def _fingerprint(key: bytes) -> int:
    """FarmHash's Fingerprint64 as a signed number, for the key lengths that the specs use."""
    if not 8 <= len(key) <= 16:
        raise ValueError("LSH_PROJECTION has answers only for input rows of 4 to 12 bytes")

    def rotate(word: int, bits: int) -> int:
        return (word >> bits | word << 64 - bits) % _WORD

    prime = 0x9AE16A3B2F90404F
    factor = prime + 2 * len(key)
    head = (int.from_bytes(key[:8], "little") + prime) % _WORD
    tail = int.from_bytes(key[-8:], "little")
    mixed = (rotate(tail, 37) * factor + head) % _WORD
    other = (rotate(head, 25) + tail) * factor % _WORD
    for _ in range(2):
        mixed = (mixed ^ other) * factor % _WORD
        mixed ^= mixed >> 47
    return (mixed * factor + _WORD // 2) % _WORD - _WORD // 2


@answer
def lsh_projection(seeds: Array, stored: Array, weights: Array | None, kind: int) -> Array:
    """The specification names no hash; this is the one that Android's test data implies."""
    hashes = [
        [float(_fingerprint(seed.tobytes() + row.tobytes())) for row in stored]
        for seed in seeds.astype(np.float32).ravel()
    ]
    bits = (np.dot(hashes, np.ones(len(stored)) if weights is None else weights) > 0).astype(int)
    if kind == DENSE:
        return np.asarray(bits)
    functions, width = seeds.shape
    signatures = bits.reshape(seeds.shape) @ (1 << np.arange(width)[::-1])
    return np.asarray(signatures + (np.arange(functions) << width if kind == SPARSE else 0))
