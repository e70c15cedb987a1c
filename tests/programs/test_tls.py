"""Our TLS against other programs' on loopback: openssl s_client, openssl s_server and curl."""
import os
import subprocess
import tempfile
import threading
import unittest
from contextlib import contextmanager
from pathlib import Path

PEER = os.environ["TLS_PEER"]
PATIENCE = 60
VERSIONS = {"-tls1_2": "TLSv1.2", "-tls1_3": "TLSv1.3"}
KEY_KINDS = {"rsa": ["rsa:2048"], "ec": ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"]}
OLD_VERSION = ["-tls1_1", "-cipher", "DEFAULT:@SECLEVEL=0"]


@contextmanager
def running(*command, cwd=None):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, bufsize=1, cwd=cwd) as process:
        watchdog = threading.Timer(PATIENCE, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def line_with(process, text):
    seen = []
    for line in process.stdout:
        if text in line:
            return line.strip()
        seen.append(line)
    raise AssertionError(f"{text!r} never came, only:\n{''.join(seen)}")


class TlsTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        for kind, arguments in KEY_KINDS.items():
            certificate, key = cls.files(kind)
            subprocess.run(["openssl", "req", "-x509", "-newkey", *arguments, "-nodes",
                            "-subj", "/CN=test", "-out", certificate, "-keyout", key,
                            "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"],
                           check=True, capture_output=True)

    @classmethod
    def files(cls, kind="ec"):
        return str(cls.folder / f"{kind}.crt"), str(cls.folder / f"{kind}.key")

    @contextmanager
    def with_s_client(self, *flags, kind="ec"):
        certificate, key = self.files(kind)
        with running(PEER, "echo", certificate, key) as server:
            address = f"127.0.0.1:{int(server.stdout.readline())}"
            with running("openssl", "s_client", "-connect", address, "-servername", "localhost",
                         "-CAfile", certificate, "-verify_return_error", *flags) as client:
                yield server, client

    def call_s_server(self, request, *flags, host="localhost"):
        certificate, key = self.files()
        with running("openssl", "s_server", "-accept", "127.0.0.1:0", "-cert", certificate, "-key",
                     key, "-naccept", "1", "-WWW", *flags, cwd=self.folder) as server:
            port = line_with(server, "ACCEPT").rpartition(":")[2]
            return subprocess.run([PEER, port, host, certificate], input=request, text=True,
                                  capture_output=True, timeout=PATIENCE).stdout

    def assert_echoes(self, client, text):
        client.stdin.write(f"{text}\n")
        self.assertTrue(line_with(client, text).endswith(text))

    def test_s_client_talks_and_closes_cleanly(self):
        for kind in KEY_KINDS:
            for flag, version in VERSIONS.items():
                with (self.subTest(kind=kind, version=version),
                      self.with_s_client(flag, "-alpn", "h2,http/1.1", kind=kind) as both):
                    server, client = both
                    self.assert_echoes(client, "hello there")
                    client.stdin.close()
                    self.assertEqual(server.stdout.read(), f"{version} http/1.1 localhost\n")
                    self.assertEqual(server.wait(), 0)

    def test_s_client_changes_keys(self):
        with self.with_s_client("-tls1_3") as (_, client):
            for command in "KkK":
                self.assert_echoes(client, f"before {command}")
                client.stdin.write(f"{command}\n")
                line_with(client, "KEYUPDATE")
                self.assert_echoes(client, f"after {command}")

    def test_renegotiation_is_refused(self):
        with self.with_s_client("-tls1_2") as (_, client):
            self.assert_echoes(client, "hello there")
            client.stdin.write("R\n")
            self.assertIn("error", line_with(client, "no renegotiation"))

    def test_a_killed_client_is_a_cut_off_stream(self):
        with self.with_s_client() as (server, client):
            self.assert_echoes(client, "hello there")
            client.kill()
            self.assertIn("cut off", line_with(server, "failed"))

    def test_old_versions_and_ciphers_are_refused(self):
        with self.with_s_client(*OLD_VERSION) as (server, _):
            self.assertIn("neither TLS 1.2 nor", line_with(server, "failed"))
        with self.with_s_client("-tls1_2", "-cipher", "AES128-GCM-SHA256:ECDHE-RSA-AES128-SHA",
                                kind="rsa") as (server, _):
            self.assertIn("no shared cipher", line_with(server, "failed"))
        self.assertIn("neither TLS 1.2 nor", self.call_s_server("", *OLD_VERSION))

    def test_our_client_fetches_from_s_server(self):
        page = "".join(f"{number}\n" for number in range(100_000))
        (self.folder / "page").write_text(page)
        for flag, version in VERSIONS.items():
            with self.subTest(version=version):
                output = self.call_s_server("GET /page HTTP/1.0\r\n\r\n", flag, "-alpn", "http/1.1")
                self.assertEqual(output.partition("\n")[0], f"{version} http/1.1 localhost")
                self.assertTrue(output.endswith(page), output[-200:])

    def test_our_client_refuses_another_name(self):
        self.assertIn("another host name", self.call_s_server("", host="other.test"))

    def test_curl_downloads(self):
        certificate, key = self.files()
        for version in ("1.2", "1.3"):
            with self.subTest(version=version), running(PEER, "http", certificate, key) as server:
                url = f"https://127.0.0.1:{int(server.stdout.readline())}/"
                body = subprocess.run(["curl", "-q", "--silent", "--noproxy", "*", "--cacert",
                                       certificate, "--tls-max", version, url],
                                      check=True, capture_output=True, timeout=PATIENCE).stdout
                self.assertTrue(body == b"x" * 1_000_000)
                self.assertEqual(server.stdout.read(), f"TLSv{version} http/1.1 \n")


if __name__ == "__main__":
    unittest.main()
