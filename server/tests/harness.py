"""Starts private daemons and speaks the protocol to them, well or badly."""

import contextlib
import fcntl
import json
import mmap
import os
import re
import resource
import shlex
import signal
import socket
import struct
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("NNAPID_BUILD", ROOT / "build"))
EMULATOR = shlex.split(os.environ.get("NNAPID_EMULATOR", ""))
SANITIZED = BUILD.name in ("address", "thread")
COMMAND = [*EMULATOR, str(BUILD / "bin/nnapid")]
HEADER = struct.Struct("<4sHHIQ")
PATIENCE = 60


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return value


class Daemon:
    """Its memory is capped, where no sanitizer or emulator needs more."""

    def __init__(self, *flags, path=None, launcher=(), address_space=2 << 30):
        self.folder = tempfile.TemporaryDirectory(prefix="nnapid-")
        self.path = str(path or Path(self.folder.name, "socket"))
        self.log_file = Path(self.folder.name, "log")
        listen = [] if launcher else ["--listen", f"unix:{self.path}"]
        with self.log_file.open("w") as log:
            command = [*launcher, *COMMAND, *listen, *map(str, flags)]
            self.process = subprocess.Popen(command, stderr=log)
        if not launcher:
            wait_until(lambda: "is ready" in self.log() or self.process.poll() is not None)
            assert self.process.poll() is None, self.log()
        if not SANITIZED and not EMULATOR:
            resource.prlimit(self.process.pid, resource.RLIMIT_AS, (address_space, address_space))

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        running = self.process.poll() is None
        self.process.terminate()
        try:
            assert self.process.wait(PATIENCE) == 0 or not running, self.log()
        finally:
            self.process.kill()
            self.folder.cleanup()

    def log(self):
        return self.log_file.read_text(errors="replace")

    def port(self, role="listening"):
        return int(re.search(rf"{role} on tcp:.*:(\d+)", self.log())[1])

    def connect(self):
        return Client(self.path)

    def connect_apart(self, user=None):
        """As another process would, and with `user`, which needs root, as another user's."""
        if user is not None:
            os.chmod(self.folder.name, 0o755)
            os.chmod(self.path, 0o666)
        return Client(self.path, apart=True, user=user)

    @contextlib.contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def status(self):
        with self.connect() as client:
            return client.call("daemon.status")

    def descriptor_count(self):
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def process_figure(self, name):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"^{name}:\s*(\d+)", status, re.MULTILINE)[1])

    def processor_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    @contextlib.contextmanager
    def within_a_second(self):
        """Of the daemon's processor time, which a busy machine does not stretch."""
        start = self.processor_seconds()
        yield
        assert SANITIZED or EMULATOR or self.processor_seconds() - start < 1


class RefusalError(Exception):
    def __init__(self, error):
        self.code, self.data = error["code"], error["data"]
        super().__init__(f"{self.data.get('name', self.code)}: {error['message']}")


def frame(message, payload=b"", descriptors=0):
    text = message if isinstance(message, bytes) else json.dumps(message).encode()
    return HEADER.pack(b"NNAP", 1, descriptors, len(text), len(payload)) + text + payload


def connect_to(where):
    local = isinstance(where, str)
    connection = socket.socket(socket.AF_UNIX if local else socket.AF_INET)
    connection.connect(where if local else ("127.0.0.1", where))
    return connection


def connect_in_a_child(where, user):
    """The kernel names a socket's peer when it connects, wherever the socket goes afterwards."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        child = os.fork()
        if not child:
            try:
                if user is not None:
                    os.setuid(user)
                connection = connect_to(where)
                socket.send_fds(theirs, [b"."], [connection.fileno()])
                os._exit(0)
            finally:
                os._exit(1)
        assert os.waitpid(child, 0)[1] == 0, "the child could not connect"
        return socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0])


class Client:
    """Connects to a socket's path, or to a port on loopback."""

    def __init__(self, where, apart=False, user=None):
        self.socket = connect_in_a_child(where, user) if apart else connect_to(where)
        self.socket.settimeout(PATIENCE)
        self.replies = self.socket.makefile("rb")
        self.last_id = 0
        self.payload = b""

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.close()

    def close(self):
        self.replies.close()
        self.socket.close()

    def send(self, method, payload=b"", fd=None, **params):
        self.last_id += 1
        message = {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}
        data = frame(message, payload, fd is not None)
        sent = 0 if fd is None else socket.send_fds(self.socket, [data], [fd])
        if data[sent:]:
            self.socket.sendall(data[sent:])
        return self.last_id

    def receive(self):
        header = self.replies.read(HEADER.size)
        if not header:
            raise ConnectionResetError("the daemon hung up")
        *_, message_length, payload_length = HEADER.unpack(header)
        reply = json.loads(self.replies.read(message_length).decode())
        self.payload = self.replies.read(payload_length)
        return reply

    def result(self):
        reply = self.receive()
        if "error" in reply:
            raise RefusalError(reply["error"])
        return reply["result"]

    def call(self, method, payload=b"", fd=None, **params):
        self.send(method, payload, fd, **params)
        return self.result()

    def create(self, kind, **params):
        return self.call(f"{kind}.create", **params)["handle"]

    def compile(self, graph, **options):
        model = self.create("model", **graph)
        compilation = self.create("compilation", model=model, **options)
        self.call("object.release", handle=model)
        return compilation

    def share(self, size, **params):
        """Returns a memory's handle and our mapping of it."""
        fd = memory_file(size)
        try:
            return self.create("memory", fd=fd, size=size, **params), mmap.mmap(fd, size)
        finally:
            os.close(fd)

    def run(self, compilation, data, output_length=None, **params):
        """One input and one output, through the payloads."""
        inputs, outputs = [{"length": len(data)}], [{"length": output_length or len(data)}]
        self.call(
            "compilation.execute",
            data,
            compilation=compilation,
            inputs=inputs,
            outputs=outputs,
            **params,
        )
        return self.payload

    def check_service(self):
        assert self.run(self.compile(addition([1, 2])), floats([10, 20])) == floats([11, 22])

    def compile_endless(self, **options):
        flags = {"type": "TENSOR_BOOL8", "dimensions": [1]}
        ends = {"inputs": [0], "outputs": [1]}
        same = {"type": "LOGICAL_OR", "inputs": [0, 0], "outputs": [1]}
        body = self.create("model", operands=[flags, flags], operations=[same], **ends)
        loop = {"type": "WHILE", "inputs": [2, 2, 0], "outputs": [1]}
        operands = [flags, flags, {"type": "MODEL", "model": body}]
        return self.compile({"operands": operands, "operations": [loop], **ends}, **options)

    def start_endless(self, compilation, loop_timeout_ns=15 * 10**9, **params):
        byte = [{"length": 1}]
        params |= {"compilation": compilation, "inputs": byte, "outputs": byte}
        return self.send("compilation.execute", b"\1", loop_timeout_ns=loop_timeout_ns, **params)


def memory_file(size, seals=fcntl.F_SEAL_SHRINK):
    fd = os.memfd_create("test", os.MFD_ALLOW_SEALING)
    os.ftruncate(fd, size)
    fcntl.fcntl(fd, fcntl.F_ADD_SEALS, seals)
    return fd


def floats(values):
    return struct.pack(f"<{len(values)}f", *values)


def tensor(*dimensions, kind="TENSOR_FLOAT32", **fields):
    return {"type": kind, "dimensions": dimensions, **fields}


def addition(constant, input_size=None):
    """model.create's parameters for input + constant. An `input_size` of 0 is unknown."""
    size = len(constant)
    ends = tensor(size if input_size is None else input_size)
    return {
        "payload": bytes(4) + floats(constant),
        "operands": [
            ends,
            tensor(size, value={"offset": 4, "length": 4 * size}),
            {"type": "INT32", "value": {"length": 4}},
            ends,
        ],
        "operations": [{"type": "ADD", "inputs": [0, 1, 2], "outputs": [3]}],
        "inputs": [0],
        "outputs": [3],
    }


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()
