"""Never rewrite first_formats/: release 0.1.0 ran with that /etc/default/nnapid."""

import re
from pathlib import Path

from harness import ROOT, Daemon

DEFAULTS = Path(__file__).parent / "first_formats/default"


def test_the_unit_starts_the_daemon_with_the_stored_options(tmp_path, monkeypatch):
    unit = (ROOT / "server/deploy/nnapid.service").read_text()
    assert "\nEnvironmentFile=-/etc/default/nnapid\n" in unit
    name, options = re.search(
        r"^(\w+)=(.*)", DEFAULTS.read_text().replace("\\\n", ""), re.M
    ).groups()
    flags = re.search(r"^ExecStart=\S+(.*)", unit, re.M)[1].replace(f"${name}", options)

    monkeypatch.chdir(tmp_path)
    Path("token").touch(0o600)
    Path("token").write_text("correct horse battery staple\n")
    Path("nnapid").mkdir()
    Path("nnapid/nnapid-0123.weights").write_text("What the first release cached.")
    with Daemon(*flags.replace("%C", str(tmp_path)).split()) as daemon, daemon.connect() as client:
        client.check_service()
        status = daemon.status()
        assert (status["engine"]["threads"], status["memory"]["budget_bytes"]) == (1, 512 << 20)
        assert daemon.port() != daemon.port("metrics")
        assert "debug:" in daemon.log()
