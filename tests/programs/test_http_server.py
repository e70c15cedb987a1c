"""The HTTP server, as its users run it, against h11, curl and wrk."""

import contextlib
import email.utils
import os
import pathlib
import random
import re
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import time
import unittest

import h11

SERVER = os.environ["HTTP_SERVER"]
HAS_TLS = bool(os.environ["HAS_TLS"])
SIZES = [0, 4096, 65536, 65537, 3_000_001]


@contextlib.contextmanager
def running(*flags):
    with subprocess.Popen([SERVER, "--port", "0", "--threads", "2", *flags], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        try:
            yield server, int(server.stdout.readline().rsplit(":", 1)[1])
            server.terminate()
            _, log = server.communicate(timeout=60)
            if server.returncode != 0 or log:
                raise AssertionError(f"the server ended with {server.returncode}: {log}")
        finally:
            server.kill()


def content(size):
    return random.Random(size).randbytes(size)


class Client(contextlib.AbstractContextManager):
    """h11 raises an error for any response that breaks the protocol."""

    def __init__(self, port, tls=None, host="h"):
        self.host = host
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname="127.0.0.1",
                                          suppress_ragged_eofs=False)
        self.state = h11.Connection(h11.CLIENT)

    def __exit__(self, *exception):
        self.socket.close()

    def send(self, *events):
        for event in events:
            self.socket.sendall(self.state.send(event))

    def begin(self, method, target, headers=()):
        if self.state.our_state is h11.DONE:
            self.state.start_next_cycle()
        self.send(h11.Request(method=method, target=target,
                              headers=[("Host", self.host), *headers]))

    def next(self):
        while (event := self.state.next_event()) is h11.NEED_DATA:
            self.state.receive_data(self.socket.recv(1 << 16))
        return event

    def finish(self, *pieces):
        self.send(*(h11.Data(data=piece) for piece in pieces), h11.EndOfMessage())
        response = self.next()
        self.headers = {name.decode(): value.decode() for name, value in response.headers}
        body = bytearray()
        while isinstance(event := self.next(), h11.Data):
            body += event.data
        return response.status_code, bytes(body)

    def ask(self, method, target, headers=(), *pieces):
        self.begin(method, target, headers)
        return self.finish(*pieces)


class HttpServer(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = pathlib.Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.root = cls.folder / "root"
        (cls.root / "a b").mkdir(parents=True)
        (cls.root / "a b/index.html").write_text("index")
        for size in SIZES:
            (cls.root / str(size)).write_bytes(content(size))
        (cls.folder / "secret").write_text("secret")
        (cls.root / "inside").symlink_to("a b/index.html")
        (cls.root / "outside").symlink_to("../secret")
        (cls.root / "absolute").symlink_to(cls.folder / "secret")
        (cls.root / "loop").symlink_to("loop")
        os.mkfifo(cls.root / "fifo")

    def check_every_route(self, client):
        self.assertEqual(client.ask("GET", "/"), (200, b"Hello, World!"))
        self.assertEqual(client.ask("HEAD", "/"), (200, b""))
        self.assertEqual(client.headers["content-length"], "13")
        self.assertEqual(client.ask("GET", "/fib/20"), (200, b"6765"))
        for size in SIZES:
            body = content(size)
            self.assertTrue(client.ask("GET", f"/files/{size}") == (200, body))
            self.assertEqual(client.ask("HEAD", f"/files/{size}"), (200, b""))
            self.assertEqual(client.headers["content-length"], str(size))
            sized = [("Content-Length", str(size))]
            self.assertTrue(client.ask("POST", "/echo", sized, body) == (200, body))
        chunked = [("Transfer-Encoding", "chunked")]
        self.assertTrue(client.ask("POST", "/echo", chunked, b"a", body) == (200, b"a" + body))
        self.assertEqual(client.ask("GET", "/", [("Connection", "close")])[0], 200)
        self.assertIsInstance(client.next(), h11.ConnectionClosed)

    def test_every_route_on_one_connection(self):
        for mode in "work-stealing", "leader-followers":
            with running("--root", self.root, "--mode", mode) as (_, port), Client(port) as client:
                self.check_every_route(client)

    @unittest.skipUnless(HAS_TLS and shutil.which("openssl"), "needs TLS and openssl")
    def test_requests_that_come_together_get_the_newest_version_of_their_file(self):
        for mode in "work-stealing", "leader-followers":
            with (running("--root", self.root, "--mode", mode) as (_, port),
                  contextlib.ExitStack() as stack):
                clients = [stack.enter_context(Client(port)) for _ in range(24)]
                names = [("first", "second", "absent")[i % 3] for i in range(len(clients))]
                for version in range(30):
                    for name in "first", "second":
                        (self.root / name).write_text(f"{name} {version}")
                    for client, name in zip(clients, names):
                        client.begin("GET", f"/files/{name}")
                    for client, name in zip(clients, names):
                        expected = ((404, b"no such file\n") if name == "absent"
                                    else (200, f"{name} {version}".encode()))
                        self.assertEqual(client.finish(), expected)

    def test_every_route_over_tls(self):
        cert, key = self.folder / "cert.pem", self.folder / "key.pem"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
                        "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key],
                       check=True, capture_output=True)
        tls = ssl.create_default_context(cafile=cert)
        tls.set_alpn_protocols(["h2", "http/1.1"])
        with running("--root", self.root, "--cert", cert, "--key", key) as (_, port):
            with Client(port) as plain, self.assertRaises((h11.ProtocolError, ConnectionError)):
                plain.ask("GET", "/")
            with Client(port, tls) as client:
                self.assertEqual(client.socket.selected_alpn_protocol(), "http/1.1")
                self.check_every_route(client)

    def test_the_date_is_now(self):
        with running() as (_, port), Client(port) as client:
            before = int(time.time())
            client.ask("GET", "/")
            dates = [email.utils.formatdate(second, usegmt=True)
                     for second in range(before, int(time.time()) + 1)]
            self.assertIn(client.headers["date"], dates)

    def test_wrong_requests_are_told_so(self):
        with running() as (_, port), Client(port) as client:
            for n in "46", "-1", "1x", "9" * 30:
                self.assertEqual(client.ask("GET", f"/fib/{n}")[0], 400)
            self.assertEqual(client.ask("GET", "/files/0")[0], 404)
            self.assertEqual(client.ask("GET", "/echo")[0], 405)
            self.assertEqual(client.ask("GET", "/", [("Cookie", "a" * 70_000)])[0], 431)

    def test_nothing_outside_the_root_is_served(self):
        with running("--root", self.root) as (_, port), Client(port) as client:
            self.assertEqual(client.ask("GET", "/files/inside"), (200, b"index"))
            self.assertEqual(client.ask("GET", "/files/a%20b/?query"), (200, b"index"))
            self.assertEqual(client.headers["content-type"], "text/html; charset=utf-8")
            for path in ["../secret", "%2e%2E/secret", "..%2fsecret", "a%20b/../../secret",
                         "%252e%252e/secret", f"{self.folder}/secret", "a%20b%2Findex.html",
                         "outside", "absolute", "loop", "fifo", "a%20b", "", "0/", "a" * 5000]:
                with self.subTest(path[:40]):
                    self.assertEqual(client.ask("GET", "/files/" + path)[0], 404)
            self.assertEqual(client.ask("GET", "/files/0%00.html")[0], 400)

    def test_conditions_follow_the_version_of_a_file(self):
        path = self.root / "versioned"
        path.write_text("one")
        os.utime(path, (0, 784111777.5))
        date, earlier = "Sun, 06 Nov 1994 08:49:37 GMT", "Sun, 06 Nov 1994 08:49:36 GMT"
        with running("--root", self.root) as (_, port), Client(port) as client:
            client.ask("GET", "/files/versioned")
            tag = client.headers["etag"]
            self.assertEqual(client.headers["last-modified"], date)
            part = ("Range", "bytes=1-")
            for status, *headers in [
                (304, ("If-None-Match", tag)),
                (304, ("if-none-match", f'"a,b", W/{tag}'), part),
                (304, ("If-None-Match", '"a"'), ("If-None-Match", tag)),
                (304, ("If-None-Match", "*")),
                (200, ("If-None-Match", '"a"'), ("If-Modified-Since", date)),
                (304, ("If-Modified-Since", date)),
                (304, ("If-Modified-Since", "Sunday, 06-Nov-94 08:49:37 GMT")),
                (304, ("If-Modified-Since", "Sun Nov  6 08:49:37 1994")),
                (200, ("If-Modified-Since", earlier)),
                (200, ("If-Modified-Since", "Sun, 31 Nov 1994 08:49:37 GMT")),
                (200, ("If-Modified-Since", "Sun, 06 Xyz 1995 08:49:37 GMT")),
                (200, ("If-Modified-Since", "Sun")),
                (200, ("If-Match", tag), ("If-Unmodified-Since", earlier)),
                (412, ("If-Match", "W/" + tag), ("If-None-Match", tag)),
                (412, ("If-Unmodified-Since", earlier)),
                (200, ("If-Unmodified-Since", date)),
                (206, ("If-Range", tag), part),
                (206, ("If-Range", date), part),
                (200, ("If-Range", "W/" + tag), part),
                (200, ("If-Range", earlier), part),
            ]:
                with self.subTest(headers):
                    self.assertEqual(client.ask("GET", "/files/versioned", headers),
                                     (status, {200: b"one", 206: b"ne"}.get(status, b"")))
                    self.assertEqual(client.headers["etag"], tag)

            path.write_text("two")
            os.utime(path, (0, 784111777.75))
            self.assertEqual(client.ask("GET", "/files/versioned", [("If-None-Match", tag)]),
                             (200, b"two"))
            os.utime(path, (0, time.time() + 3600))
            client.ask("GET", "/files/versioned")
            self.assertNotIn("last-modified", client.headers)

    def test_ranges(self):
        with running("--root", self.root) as (_, port), Client(port) as client:
            def ask(size, wanted, method="GET"):
                return client.ask(method, f"/files/{size}", [("Range", wanted)])

            for size in SIZES[1:]:
                body, end, huge = content(size), size - 1, "9" * 30
                for wanted, first, last in [("0-0", 0, 0), ("1-", 1, end), ("-5", size - 5, end),
                                            (f"7-{huge}", 7, end), (f"-{huge}", 0, end)]:
                    self.assertTrue(ask(size, "bytes=" + wanted) == (206, body[first:last + 1]))
                    self.assertEqual(client.headers["content-range"],
                                     f"bytes {first}-{last}/{size}")
                for wanted in f"{size}-", f"{huge}-", "-0":
                    self.assertEqual(ask(size, "bytes=" + wanted), (416, b""))
                    self.assertEqual(client.headers["content-range"], f"bytes */{size}")
            for ignored in "bytes=2-1", "bytes=0-1,3-4", "bytes=-", "bytes=1-x", "lines=1-2", "1-2":
                self.assertTrue(ask(4096, ignored) == (200, content(4096)), ignored)
            self.assertEqual(ask(4096, "bytes=1-2", "HEAD"), (200, b""))
            self.assertEqual(client.headers["accept-ranges"], "bytes")
            self.assertEqual(ask(0, "bytes=-1"), (200, b""))
            self.assertEqual(ask(0, "bytes=0-"), (416, b""))

    def test_requests_that_share_a_read_get_their_own_ranges(self):
        with running("--root", self.root) as (server, port), contextlib.ExitStack() as stack:
            clients = [stack.enter_context(Client(port)) for _ in range(24)]
            for client in clients:
                client.ask("GET", "/")
            server.send_signal(signal.SIGSTOP)  # So that they arrive together.
            for i, client in enumerate(clients):
                client.begin("GET", "/files/4096", [("Range", f"bytes={i}-")] if i % 3 else [])
            server.send_signal(signal.SIGCONT)
            for i, client in enumerate(clients):
                self.assertTrue(client.finish() == ((206, content(4096)[i:]) if i % 3
                                                    else (200, content(4096))))

    @unittest.skipUnless(shutil.which("curl"), "needs curl")
    def test_curl_resumes_and_revalidates(self):
        body, copy, tag = content(SIZES[-1]), self.folder / "copy", self.folder / "tag"
        copy.write_bytes(body[:1000])
        with running("--root", self.root) as (_, port):
            def curl(*flags):
                return subprocess.check_output(
                    ["curl", "-qsSf", "--noproxy", "*", "-w", "%{http_code}", *flags,
                     f"http://127.0.0.1:{port}/files/{SIZES[-1]}"], timeout=60)

            self.assertEqual(curl("-C", "-", "-o", copy, "--etag-save", tag), b"206")
            self.assertTrue(copy.read_bytes() == body)
            self.assertEqual(curl("--etag-compare", tag), b"304")

    def test_a_signal_lets_a_request_finish(self):
        with running("--drain", "600") as (server, port):
            with Client(port) as idle, Client(port) as busy:
                idle.ask("GET", "/")
                busy.begin("POST", "/echo", [("Content-Length", "2"), ("Expect", "100-continue")])
                self.assertEqual(busy.next().status_code, 100)
                server.terminate()
                self.assertIsInstance(idle.next(), h11.ConnectionClosed)
                self.assertEqual(busy.finish(b"ab"), (200, b"ab"))
                self.assertEqual(busy.headers["connection"], "close")
            self.assertEqual(server.wait(60), 0)

    @unittest.skipUnless(shutil.which("curl"), "needs curl")
    def test_curl(self):
        body = content(SIZES[-1])
        with running() as (_, port):
            for flags in [], ["--http1.0"], ["-H", "Transfer-Encoding: chunked"]:
                echoed = subprocess.check_output(
                    ["curl", "-qsSf", "--noproxy", "*", "--data-binary", "@-", *flags,
                     f"http://127.0.0.1:{port}/echo"], input=body, timeout=60)
                self.assertTrue(echoed == body)

    @unittest.skipUnless(shutil.which("wrk"), "needs wrk")
    def test_wrk(self):
        with running() as (_, port):
            report = subprocess.check_output(
                ["wrk", "-t1", "-c64", "-d1s", "--timeout", "60s", f"http://127.0.0.1:{port}/"],
                text=True, timeout=60)
        self.assertGreater(int(re.search(r"(\d+) requests in", report)[1]), 0)
        self.assertNotRegex(report, "Socket errors|Non-2xx")

    def test_a_bad_flag_gets_one_line(self):
        missing = self.folder / "missing"
        for flags in (["--root", missing], ["--root", self.root / "0"], ["--key", missing],
                      ["--cert", missing], ["--cert", missing, "--key", missing],
                      *(["--admin-port", bad] for bad in ("", "x", "80x", "-1", "65536"))):
            with self.subTest(flags):
                run = subprocess.run([SERVER, "--port", "0", *flags], capture_output=True,
                                     text=True, timeout=60)
                self.assertEqual((run.returncode, run.stdout), (1, ""))
                self.assertEqual(len(run.stderr.splitlines()), 1, run.stderr)
                self.assertIn(flags[0], run.stderr)


@contextlib.contextmanager
def with_admin(*flags):
    with running("--admin-port", "0", *flags) as (server, port):
        printed = re.fullmatch(r"admin on 127\.0\.0\.1:(\d+)\n", server.stdout.readline())
        with Client(int(printed[1]), host="localhost") as admin:
            yield port, admin


def total(admin, name):
    _, text = admin.ask("GET", "/metrics")
    return sum(map(float, re.findall(rf"^ringlet_{name}\S* (\S+)$", text.decode(), re.MULTILINE)))


class AdminPort(unittest.TestCase):
    def test_metrics_follow_the_traffic(self):
        with with_admin() as (port, admin), Client(port) as client:
            before = total(admin, "worker_completions_total")
            for _ in range(50):
                client.ask("GET", "/")
            self.assertGreater(total(admin, "worker_completions_total"), before)
            self.assertEqual(admin.headers["content-type"],
                             "text/plain; version=0.0.4; charset=utf-8")
            self.assertEqual(client.ask("GET", "/metrics")[0], 404)
            self.assertEqual(admin.ask("GET", "/")[0], 404)

    def test_it_stays_on_its_own_address(self):
        with with_admin("--host", "127.0.0.2") as (_, admin):
            self.assertEqual(admin.ask("GET", "/metrics")[0], 200)

    def test_it_answers_while_every_worker_computes(self):
        with with_admin("--drain", "0") as (port, admin), contextlib.ExitStack() as stack:
            for _ in range(16):
                client = stack.enter_context(Client(port))
                client.begin("GET", "/fib/45")
            while total(admin, "worker_busy_seconds_total") < 0.2:
                time.sleep(0.01)
            status, dump = admin.ask("GET", "/tasks")
            self.assertEqual((status, admin.headers["content-type"]),
                             (200, "text/plain; charset=utf-8"))
            self.assertIn(b"shutdown signal", dump)
            self.assertIn(b"fib", dump)

    def test_only_loopback_names_are_answered(self):
        good = ["localhost", "LocalHost:9", "127.0.0.1", "127.1.2.3:80", "[::1]", "[::1]:80"]
        bad = ["example.org", "example.org:80", "localhost.example.org", "127.0.0.1.example.org",
               "127.example.org:80", "localhost:80.example.org", "192.0.2.1", "[::2]", "80", ""]
        with with_admin() as (_, admin):
            for admin.host in good + bad:
                for target in "/metrics", "/tasks":
                    self.assertEqual(admin.ask("GET", target)[0],
                                     200 if admin.host in good else 403, admin.host)

    def test_a_taken_port_is_an_error(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            flags = ["--port", "0", "--admin-port", str(taken.getsockname()[1])]
            run = subprocess.run([SERVER, *flags], capture_output=True, text=True, timeout=60)
        self.assertEqual((run.returncode, run.stdout), (1, ""))
        self.assertRegex(run.stderr, "--admin-port .* in use")

    def test_sigquit_dumps_the_tasks_and_the_server_goes_on(self):
        with running() as (server, port), Client(port) as client:
            client.ask("GET", "/")
            server.send_signal(signal.SIGQUIT)
            self.assertTrue(any("shutdown signal" in line for line in server.stderr))
            self.assertEqual(client.ask("GET", "/")[0], 200)
            server.terminate()
            server.stderr.read()  # The rest of the dump.
            self.assertEqual(server.wait(60), 0)


if __name__ == "__main__":
    unittest.main()
