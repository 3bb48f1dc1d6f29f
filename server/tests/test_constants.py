"""Large constants: uploaded once, and claimed by others only with the very same bytes."""

import ctypes
import struct

import pytest
from harness import RefusalError, addition, floats, wait_until

COUNT = 5000
VALUES = floats(range(COUNT))


def offer_of(data):
    hashing = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    hashing.restype, hashing.argtypes = ctypes.c_uint64, [ctypes.c_char_p, ctypes.c_size_t]
    return struct.pack("<QQ", len(data), hashing(data[(len(data) - 4096) // 2 :], 4096))


def proof_of(key, data):
    nettle, state = ctypes.CDLL("libnettle.so.8"), (ctypes.c_uint64 * 1024)()
    digest = ctypes.create_string_buffer(16)
    nettle.nettle_umac128_set_key(state, key)
    nettle.nettle_umac128_set_nonce(state, ctypes.c_size_t(1), b"\0")
    nettle.nettle_umac128_update(state, ctypes.c_size_t(len(data)), data)
    nettle.nettle_umac128_digest(state, ctypes.c_size_t(16), digest)
    return digest.raw


def offer(client, data):
    """The handle, the key, and whether the daemon has a candidate."""
    handle = client.create("constants", payload=offer_of(data))
    return handle, bytes(client.payload[:16]), bool(client.payload[16])


def claim(client, handle, proof):
    client.call("constants.claim", proof, constants=handle)
    return bool(client.payload[0])


def read_back(client, handle):
    graph = addition([0.0] * COUNT)
    graph["operands"][1]["value"] = {"constant": 0}
    return client.run(client.compile({**graph, "constants": handle}), bytes(4 * COUNT))


@pytest.fixture
def owner(daemon):
    wait_until(lambda: daemon.status()["models"]["archived_bytes"] == 0)
    with daemon.connect() as connection:
        handle, _, has_candidate = offer(connection, VALUES)
        assert not has_candidate
        connection.call("constants.upload", VALUES, constants=handle)
        yield connection


def test_a_client_with_the_same_bytes_need_not_upload_them(daemon, owner, client):
    handle, key, has_candidate = offer(client, VALUES)
    assert has_candidate and claim(client, handle, proof_of(key, VALUES))
    owner.close()
    assert read_back(client, handle) == VALUES
    assert daemon.status()["models"]["archived_bytes"] == len(VALUES)


def test_a_look_alike_neither_gets_nor_replaces_the_others_bytes(owner, client):
    similar = floats([-1]) + VALUES[4:]
    handle, key, has_candidate = offer(client, similar)
    assert has_candidate and not claim(client, handle, proof_of(key, similar))
    assert not claim(client, handle, proof_of(key, VALUES))
    with pytest.raises(RefusalError, match="neither claimed nor uploaded"):
        read_back(client, handle)
    client.call("constants.upload", similar, constants=handle)
    assert read_back(client, handle) == similar
    again, other_key, _ = offer(client, VALUES)
    assert other_key != key and claim(client, again, proof_of(other_key, VALUES))
    assert read_back(client, again) == VALUES


def test_bytes_that_are_uploaded_again_are_kept_once(daemon, owner, client):
    handle, _, _ = offer(client, VALUES)
    client.call("constants.upload", VALUES, constants=handle)
    assert daemon.status()["models"]["archived_bytes"] == len(VALUES)
    assert read_back(client, handle) == VALUES


def test_payloads_of_the_wrong_length_are_refused(client):
    for payload in (b"", bytes(15), bytes(16), struct.pack("<QQ", 1 << 40, 0)):
        with pytest.raises(RefusalError, match="bytes"):
            client.create("constants", payload=payload)
    handle, _, _ = offer(client, VALUES)
    for payload in (b"", VALUES[:-1], VALUES + b"\0"):
        for method in ("constants.claim", "constants.upload"):
            with pytest.raises(RefusalError, match="payload"):
                client.call(method, payload, constants=handle)
