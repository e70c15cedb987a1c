"""kv-server, as clients of Redis see it."""

import random
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from example_server import PATIENCE, ServerTest

MIB = 1 << 20
LARGEST = 2**63 - 1
REDIS = shutil.which("redis-check-rdb")  # Under the name redis-server, it is the server.
OK = b"+OK"
FULL = b"-OOM command not allowed when used memory > 'maxmemory'."


def encode(*words):
    words = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%b\r\n" % (len(w), w) for w in words)


def wait_until(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.01)


class Client:
    def __init__(self, test, connection):
        self.socket = connection
        self.send = connection.sendall
        self.input = test.enterContext(connection.makefile("rb"))

    def reply(self):
        """A status or an error keeps its first character."""
        line = self.input.readline()
        if not line.endswith(b"\r\n"):
            raise EOFError(line)
        if line[:1] in b"+-":
            return line[:-2]
        number = int(line[1:])
        if line[:1] == b":":
            return number
        if line[:1] == b"*":
            return self.replies(number)
        return None if number < 0 else self.input.read(number + 2)[:-2]

    def replies(self, count):
        return [self.reply() for _ in range(count)]

    def __call__(self, *words):
        self.send(encode(*words))
        return self.reply()


class KvTest(ServerTest):
    def client(self):
        return Client(self, self.connect())

    def started(self, *flags):
        self.start(*flags)
        return self.client()

    def check(self, ask, script):
        for line, expected in script:
            self.assertEqual(ask(*line.split()), expected, line)


class Commands(KvTest):
    def test_strings(self):
        self.check(self.started(), [
            ("PING", b"+PONG"), ("ping a", b"a"), ("Echo b", b"b"), ("GET k", None),
            ("SET k 1 XX", None), ("SET k 1 nx", OK), ("SET k 2 NX", None), ("GET k", b"1"),
            ("SET k longer XX", OK), ("gEt k", b"longer"), ("GET K", None), ("SET j 1", OK),
            ("EXISTS k k j none", 3), ("DBSIZE", 2), ("DEL k k none j", 2), ("EXISTS k", 0),
            ("SET k 1 NX XX", b"-ERR syntax error"), ("SET k 1 EX", b"-ERR syntax error"),
            ("GET", b"-ERR wrong number of arguments for 'get' command"),
            ("CONFIG GET SAVE appendonly none", [b"save", b"", b"appendonly", b"no"])])

    def test_counters(self):
        overflow = b"-ERR increment or decrement would overflow"
        no_integer = b"-ERR value is not an integer or out of range"
        self.check(self.started(), [
            ("INCR n", 1), ("INCRBY n 9", 10), ("DECRBY n 20", -10), ("DECR n", -11),
            (f"SET n {LARGEST}", OK), ("INCR n", overflow), ("DECR n", LARGEST - 1),
            (f"SET n {-LARGEST}", OK), ("DECR n", -LARGEST - 1), ("DECR n", overflow),
            (f"DECRBY n {-LARGEST - 1}", b"-ERR decrement would overflow"),
            *((f"INCRBY n {bad}", no_integer) for bad in (LARGEST + 1, "+1", "01", "-0", "1x")),
            ("SET n text", OK), ("INCR n", no_integer)])

    def test_lifetimes(self):
        ask = self.started()
        self.check(ask, [
            ("TTL k", -2), ("EXPIRE k 1", 0), ("SET k 9 EX 5000", OK), ("INCR k", 10),
            ("SET k 1 PX 0", b"-ERR invalid expire time in 'set' command"),
            (f"EXPIRE k {LARGEST}", b"-ERR invalid expire time in 'expire' command")])
        self.assertIn(ask("TTL", "k"), range(5000 - PATIENCE, 5001))
        self.check(ask, [("SET k 1", OK), ("TTL k", -1), ("EXPIRE k -1", 1), ("DBSIZE", 0),
                         ("SET k 1 PX 1", OK)])
        time.sleep(0.003)
        self.assertIsNone(ask("GET", "k"))

    def test_expired_keys_are_freed_unread(self):
        ask = self.started("--max-memory", "2")
        self.check(ask, [("SET later 1 EX 9000", OK), ("SET kept 1 EX 8000", OK)])
        for _ in range(2):
            ask.send(b"".join(encode("SET", key, "v", "PX", 1 + key % 50) for key in range(12000)))
            self.assertEqual(set(ask.replies(12000)), {OK})
            wait_until(lambda: ask("DBSIZE") == 2)

    def test_many_keys_come_and_go(self):
        ask = self.started()
        keys = list(range(8000))
        ask.send(b"".join(encode("SET", key, -key) for key in keys))
        ask.replies(len(keys))
        random.Random(1).shuffle(keys)
        self.assertEqual(ask("DEL", *keys[500:]), 7500)
        ask.send(b"".join(encode("GET", key) for key in keys[:1000]))
        self.assertEqual(ask.replies(1000), [b"%d" % -key for key in keys[:500]] + [None] * 500)

    def test_a_clients_text_cannot_forge_a_reply(self):
        ask = self.started()
        self.assertEqual(ask("no\r\n+OK", "a\nb"),
                         b"-ERR unknown command 'no  +OK', with args beginning with: 'a b' ")

    def test_a_browser_cannot_post_commands(self):
        browser = self.started()
        browser.send(b"POST / HTTP/1.1\r\nHost: localhost\r\n\r\nSET k 1\r\n")
        self.assertEqual(browser.input.read(), b"")
        self.assertEqual(self.client()("DBSIZE"), 0)

    @unittest.skipUnless(REDIS, "needs redis-tools")
    def test_redis_own_clients_do_not_warn(self):
        ask = self.started()

        def run(program, *flags, script=""):
            done = subprocess.run([program, "-h", "127.0.0.1", "-p", str(self.port), *flags],
                                  input=script, capture_output=True, text=True, timeout=PATIENCE)
            self.assertEqual((done.returncode, done.stderr), (0, ""))
            return done.stdout

        self.assertEqual(run("redis-cli", script="SET k 'a b'\nGET k\n"), "OK\na b\n")
        self.assertIn("errors: 0, replies: 2", run("redis-cli", "--pipe", script="PING\r\n" * 2))
        run("redis-benchmark", "-q", "-c", "4", "-n", "320", "-P", "8", "-t", "ping,set,get,incr")
        self.assertGreaterEqual(int(ask("GET", "counter:__rand_int__")), 320)


class Protocol(KvTest):
    def test_requests_split_at_any_byte(self):
        ask = self.started()
        ask.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        key, value = b"\0\r\n", b"$1\r\n\xff*"
        script = (encode("SET", key, value) + b"*0\r\n*-1\r\n\r\n" + rb'get "\x00\r\n"' + b"\n"
                  + encode("ECHO", "") + b" echo  'it\\'s' \r\n")
        for cut in range(len(script)):
            # The answer to the ping shows that the first part has been read.
            ask.send(b"PING\r\n" + script[:cut])
            self.assertEqual(ask.reply(), b"+PONG")
            ask.send(script[cut:])
            self.assertEqual(ask.replies(4), [OK, value, b"", b"it's"], cut)

    def test_a_bad_request_is_explained_and_ends_the_connection(self):
        self.start()
        for request, complaint in [
                (b"*x\r\n", b"invalid multibulk length"),
                (b"*1048577\r\n", b"invalid multibulk length"),
                (b"*" + b"1" * 21, b"invalid multibulk length"),
                (b"*1\r\n$-1\r\n", b"invalid bulk length"),
                (b"*1\r\n$%d\r\n" % (64 * MIB + 1), b"invalid bulk length"),
                (b"*1\r\n:1\r\n", b"expected '$', got ':'"),
                (b"*1\r\n$1\r\nabc", b"expected CRLF after a bulk string"),
                (b'GET "a"b\r\n', b"unbalanced quotes in request"),
                (b"x" * MIB, b"too big inline request")]:
            client = self.client()
            client.send(b"PING\r\n" + request)
            self.assertEqual(client.input.read(),
                             b"+PONG\r\n-ERR Protocol error: " + complaint + b"\r\n")

    def test_quit_and_a_half_close_come_after_the_replies(self):
        client = self.started()
        client.send(b"INCR n\r\nQUIT\r\nINCR n\r\n")
        self.assertEqual(client.input.read(), b":1\r\n+OK\r\n")
        client = self.client()
        client.send(b"INCR n\r\nINCR")
        client.socket.shutdown(socket.SHUT_WR)
        self.assertEqual(client.input.read(), b":2\r\n")

    def test_large_requests(self):
        ask = self.started()
        value = random.Random(2).randbytes(9 * MIB)
        self.assertEqual(ask("SET", "k", value), OK)
        self.assertTrue(ask("GET", "k") == value)
        self.assertEqual(ask("EXISTS", *[b"k"] * 50000), 50000)

    def test_a_pipeline_may_be_written_whole_before_any_reply_is_read(self):
        ask = self.started()
        word = b"w" * 8000
        ask.send(encode("ECHO", word) * 2000)
        self.assertEqual(set(ask.replies(2000)), {word})


class Memory(KvTest):
    def test_a_full_store_refuses_only_growth(self):
        ask = self.started("--max-memory", "1")
        value = b"v" * 100000
        self.assertEqual([ask("SET", key, value) for key in range(11)], [OK] * 10 + [FULL])
        self.assertEqual(ask("SET", 0, value * 2), FULL)
        self.assertEqual(ask("GET", 0), value)
        self.assertEqual([ask("SET", 0, "short"), ask("SET", 10, value)], [OK, OK])
        self.assertEqual([ask("DEL", 1), ask("SET", 11, value)], [1, OK])

    def test_buffers_have_a_budget_and_give_it_back(self):
        ask = self.started("--max-memory", "2")
        greedy = self.client()
        self.assertEqual(greedy("SET", "k", b"v" * (3 * MIB)),
                         b"-OOM the clients' buffers have no room for this request")
        self.assertEqual(greedy.input.read(), b"")
        greedy.socket.shutdown(socket.SHUT_WR)
        wait_until(lambda: self.client()("ECHO", b"v" * 400000) == b"v" * 400000)
        for _ in range(10):
            self.assertEqual(ask("SET", "k", b"v" * 400000), OK)

    def test_a_client_that_never_reads_is_held_back_alone(self):
        ask = self.started()
        ask("SET", "k", b"v" * MIB)
        deaf = self.connect()
        deaf.settimeout(0.5)
        with self.assertRaises(TimeoutError):
            for _ in range(100):
                deaf.sendall(b"GET k\r\nINCR done\r\n" * (MIB // 18))
        self.assertLess(int(ask("GET", "done") or 0), 64)


class Concurrency(KvTest):
    def test_increments_from_many_clients_add_up(self):
        ask = self.started()

        def count(client):
            seen = []
            for _ in range(20):
                client.send(b"INCR n\r\nSET t 1 PX 1\r\nDEL t a b c\r\n" * 25)
                seen += client.replies(75)[::3]
            return seen

        with ThreadPoolExecutor(8) as pool:
            counts = pool.map(count, [self.client() for _ in range(8)])
            self.assertEqual(sorted(sum(counts, [])), list(range(1, 4001)))
        self.assertEqual(ask("GET", "n"), b"4000")

    def test_shutdown_answers_what_has_arrived_and_does_not_wait_for_idle_clients(self):
        self.start(drain=86400)
        idle, busy = self.client(), self.client()
        value = b"v" * MIB
        self.assertEqual([idle("PING"), busy("SET", "k", value)], [b"+PONG", OK])
        busy.send(b"GET k\r\n" * 24)
        self.assertTrue(busy.reply() == value)
        busy.send(b"INCR n\r\n" * 1000)
        self.server.terminate()
        self.assertEqual(idle.input.read(), b"")
        self.assertTrue(busy.replies(23) == [value] * 23)
        self.assertEqual(busy.replies(1000), list(range(1, 1001)))
        self.assertEqual(busy.input.read(), b"")
        self.assertEqual(self.server.wait(PATIENCE), 0)


class ConcurrencyWithLeaders(Concurrency):
    mode = "leader-followers"


@unittest.skipUnless(REDIS, "needs redis-tools")
class BesideRedis(KvTest):
    def redis(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        path = f"{folder}/socket"
        server = self.enterContext(subprocess.Popen(
            ["redis-server", "--port", "0", "--unixsocket", path, "--save", ""],
            executable=REDIS, cwd=folder, stdout=subprocess.DEVNULL))
        self.addCleanup(server.kill)
        connection = self.enterContext(socket.socket(socket.AF_UNIX))
        wait_until(lambda: connection.connect_ex(path) == 0)
        connection.settimeout(PATIENCE)
        return Client(self, connection)

    def test_random_commands_get_the_same_replies(self):
        ours, theirs = self.started(), self.redis()
        if b"redis_version:7.0." not in theirs("INFO", "server"):
            self.skipTest("other versions than 7.0 word some errors differently")
        pick = random.Random(3)
        for _ in range(5000):
            request = self.random_request(pick)
            ours.send(request)
            theirs.send(request)
            replies = ours.reply(), theirs.reply()
            if b"ttl" in request.lower() and all(isinstance(reply, int) for reply in replies):
                self.assertAlmostEqual(*replies, delta=PATIENCE * (replies[1] > 0), msg=request)
            else:
                self.assertEqual(*replies, request)

    @staticmethod
    def random_request(pick):
        numbers = [0, -1, -7, 9000, 70000, LARGEST, LARGEST + 1, -LARGEST - 1, "007", "-0", "1.5"]
        words = {"k": list("abcd"), "n": numbers, "v": [*numbers, "", "x\ry", "a\0b", "z" * 200],
                 "o": ["NX", "xx", "EX 9000", "px 9000000", "EX 0", f"EX {LARGEST}", "PX x", "EX"]}
        name, *kinds = pick.choice([
            "get k", "set k v", "set k n", "set k v o", "set k v o o", "del k", "del k k k",
            "exists k k", "incr k", "decr k", "incrby k n", "decrby k n", "expire k n", "ttl k",
            "ping", "ping v", "ping v v", "echo v", "dbsize", "nonsense v v v", "get", "set k",
            "incr k k", "expire k", "config"]).split()
        request = [pick.choice([name, name.upper(), name.title()])]
        for kind in kinds:
            word = str(pick.choice(words[kind]))
            request += word.split() if kind == "o" else [word]
        if pick.random() < 0.8:
            return encode(*request)
        quoted = ('"' + word.replace("\0", r"\x00").replace("\r", r"\r") + '"' for word in request)
        return " ".join(quoted).encode() + b"\r\n"


if __name__ == "__main__":
    unittest.main()
