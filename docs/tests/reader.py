"""Does what a reader does with a page's samples, in a folder that stands for the checkout."""

import json
import os
import re
import shutil
import socket
import subprocess
from contextlib import ExitStack

from harness import Daemon
from samples import ROOT
from stand_ins import substituted

BUILT = ("bin", "include", "lib", "obj", "generated", "venv", "sysroot", "aarch64", "x86_64")
# What root would do to this machine is done to a prefix of the reader's own, or only checked.
SUDO = """sudo() {
    case $1 in
    make) "$@" PREFIX="$HOME/prefix" ;;
    apt) apt-get --simulate "${@:2}" ;;
    systemctl) test -f "server/deploy/${@: -1}" ;;
    usermod) grep -qw "^u $3" server/deploy/nnapid.sysusers ;;
    *) return 1 ;;
    esac
}
"""
# `make setup test` cannot run inside itself, and test_pages.py checks that CI runs it.
RUNS_THIS_TEST = "make setup test"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Reader(ExitStack):
    def __init__(self, home, stand_ins):
        super().__init__()
        self.folder, self.specs = home / "checkout", []
        shutil.copytree(stand_ins, self.folder)
        (self.folder / "build").mkdir()
        for path in [*ROOT.iterdir(), *(ROOT / "build" / name for name in BUILT)]:
            link = self.folder / path.relative_to(ROOT)
            if path.exists() and not link.exists():
                link.symlink_to(path)
        # With PACKAGES empty, `make setup` leaves the system's packages alone.
        self.environment = os.environ | {
            "MAKEFLAGS": "PACKAGES=",
            "MAKELEVEL": "0",
            "HOME": str(home),
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache")),
            "XDG_CONFIG_HOME": os.environ.get("XDG_CONFIG_HOME", os.path.expanduser("~/.config")),
            "XDG_RUNTIME_DIR": str(home),
            "PATH": f"{self.folder}/build/bin:{ROOT}/build/venv/bin:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": f"{home}/prefix/lib/pkgconfig",
            "CMAKE_PREFIX_PATH": f"{home}/prefix",
            "PORT": str(free_port()),
            "NNAPID_ADDRESS": "embedded",
        }

    def own_the_checkout(self):
        """Copies in place of links, for a page that has its reader change the project."""
        for link in [*self.folder.iterdir(), *self.folder.glob("build/*")]:
            if link.is_symlink() and link.name not in ("node_modules", "venv", ".git"):
                source = link.resolve()
                link.unlink()
                if link.name not in ("sysroot", "aarch64", "x86_64"):
                    subprocess.run(["cp", "--archive", source, link], check=True)
        self.environment["PYTHONPATH"] = str(self.folder / "test_generator")

    def shell(self, command):
        return ["bash", "-e", "-o", "pipefail", "-c", SUDO + command]

    def run(self, command, place):
        done = subprocess.run(
            self.shell(command),
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, (
            f"{place}: {command}\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
        )
        return done.stdout.splitlines()

    def start_daemon(self, command):
        details = {"cwd": self.folder, "env": self.environment, "stderr": subprocess.PIPE}
        process = self.enter_context(subprocess.Popen(self.shell(f"exec {command}"), **details))
        self.callback(process.terminate)
        assert any(b"is ready" in line for line in process.stderr), command
        if "--listen" not in command:
            self.environment["NNAPID_ADDRESS"] = f"unix:{self.environment['HOME']}/nnapid.sock"

    def save(self, sample, suffix):
        path = self.folder / sample.tags.get("file", re.sub(r"\W", "_", sample.place) + suffix)
        if path.resolve().is_relative_to(ROOT):
            self.own_the_checkout()
        path.parent.mkdir(parents=True, exist_ok=True)
        if "before" in sample.tags:
            # A line that only adds a name changes no object, so nothing else need be built again.
            times = path.stat()
            mark = rf"^(?=.*{sample.tags['before']})"
            text, count = re.subn(mark, sample.text, path.read_text(), count=1, flags=re.MULTILINE)
            assert count, f"{sample.place}: {path.name} has no {sample.tags['before']}"
            path.write_text(text)
            os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
        else:
            path.write_text(sample.text)
        return path.relative_to(self.folder)

    def follow(self, sample):
        if "from" in sample.tags:
            for line in sample.text.splitlines():
                search = ["grep", "-rqF", "--", line.strip(), ROOT / sample.tags["from"]]
                assert subprocess.run(search).returncode == 0, f"{sample.place}: {line}"
        elif "part" in sample.tags:
            self.save(sample, "")
        else:
            getattr(self, f"follow_{sample.language}")(sample)

    def follow_commands(self, sample, commands):
        printed = []
        for line in commands:
            command = substituted(re.sub(r"(^|\s+)# .*", "", line))
            if command.endswith("&"):
                self.start_daemon(command[:-1])
            elif "dry" in sample.tags and command.startswith("make "):
                # Nothing is built, but the goals must have rules.
                self.run(command.replace("make setup ", "make ") + " --dry-run", sample.place)
            elif command and command != RUNS_THIS_TEST:
                # What it asks for is installed, if this test can pass at all.
                printed += self.run(re.sub(r" PACKAGES='.*?'", "", command), sample.place)
        return printed

    def follow_sh(self, sample):
        self.follow_commands(sample, sample.text.replace("\\\n", "").splitlines())

    def follow_console(self, sample):
        lines = sample.text.replace("\\\n", "").splitlines()
        printed = self.follow_commands(sample, [line[2:] for line in lines if line[:2] == "$ "])
        assert printed, sample.place
        if "varies" not in sample.tags:
            self.expect(sample, [line for line in lines if line[:2] != "$ "], printed)

    def expect(self, sample, lines, printed):
        for line in lines:
            assert line in printed, f"{sample.place} does not print {line!r}, but {printed}"

    def follow_js(self, sample):
        path = self.save(sample, ".cjs" if "require(" in sample.text else ".mjs")
        expected = re.findall(r"console\.log\(.*\); // (.*)", sample.text)
        self.expect(sample, expected, self.run(f"node {path}", sample.place))

    def follow_c(self, sample):
        library = '-Ibuild/include -Lbuild/lib -lneuralnetworks -Wl,-rpath,"$PWD/build/lib"'
        command = f"cc -Wall -Werror {self.save(sample, '.c')} {library} -o sample && ./sample"
        expected = re.findall(r"printf\(.*\); /\* (.*) \*/", sample.text)
        self.expect(sample, expected, self.run(command, sample.place))

    def follow_python(self, sample):
        path = self.save(sample, ".mod.py")
        if "dry" in sample.tags:
            self.run(f"nnapi-testgen {path} --c build/dry", sample.place)
        else:
            self.specs.append(str(path))

    def follow_json(self, sample):
        if '"jsonrpc"' not in sample.text:
            profile = self.save(sample, ".json")
            command = f"nnapi-testgen examples/average.mod.py --target {profile} --json vectors"
            self.run(command, sample.place)
            return
        request, *replies = map(json.loads, sample.text.splitlines())
        with Daemon() as daemon, daemon.connect() as client:
            client.last_id = request["id"] - 1
            client.send(request["method"], **request["params"])
            assert client.receive() in replies, sample.place

    def finish(self):
        """A page's specs run together, which is much quicker."""
        if self.specs:
            self.run(f"nnapi-testgen {' '.join(self.specs)} --js build/samples", "the specs")
            self.run("node_modules/.bin/mocha --reporter dot build/samples", "the specs")
