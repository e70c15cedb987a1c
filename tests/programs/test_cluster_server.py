"""The endpoints of cluster-server."""

import cluster
from cluster_server import Server


class ClusterServer(cluster.ClusterTest):
    def pair(self):
        a = Server(self, "a").ready()
        b = Server(self, "b", mode="leader-followers", join=a.address).ready()
        a.expect("join", subject="b")
        return a, b

    def test_the_page_comes_with_a_policy(self):
        answer = Server(self, "a").ready().request("GET", "/")
        self.assertEqual(answer.getheader("Content-Type"), "text/html; charset=utf-8")
        self.assertIn(b"<title>ringlet cluster</title>", answer.body)
        self.assertRegex(answer.getheader("Content-Security-Policy"),
                         "^default-src 'none'; script-src 'sha256-[^ ]*';")

    def test_members_learn_each_others_pages_and_ends(self):
        a, b = self.pair()
        cluster.poll(lambda: a.member("b") == {"name": "b", "address": b.address, "health": "alive",
                                               "page": b.page, "mode": "leader-followers"})
        self.assertEqual([each.keys() for each in a.status()["workers"]], [{"steals", "turns"}] * 2)
        c = Server(self, "c", join=a.address).ready()
        a.expect("join", subject="c")
        b.process.terminate()
        self.assert_exits_cleanly(b)
        cluster.poll(lambda: a.member("b").get("health") == "left")
        c.kill()
        cluster.poll(lambda: a.member("c").get("health") == "failed")
        Server(self, "c", bind=c.address, join=a.address).ready()
        cluster.poll(lambda: [each["health"] for each in a.status()["members"]] ==
                     ["alive", "alive", "left"])

    def test_the_load_on_one_shows_on_another_and_polling_is_no_load(self):
        a, b = self.pair()

        def shows_load():
            self.assertEqual(b.request("GET", "/work").body, b"303 primes\n")
            return a.status()["rate"]["sum"] > 0.1

        def is_idle():
            rate = a.status()["rate"]
            return abs(rate["sum"]) < 0.01 and rate["count"] == 2 and rate["settled"]
        cluster.poll(shows_load)
        cluster.poll(is_idle)
        self.assertEqual(a.status()["requests"], 0)

    def test_a_post_reaches_all_and_the_last_fifty_are_kept(self):
        a, b = self.pair()
        texts = [f'{number} "é\\\0\n' for number in range(55)]
        for text in texts:
            self.assertEqual(b.post(text.encode()), 202)
        cluster.poll(lambda: texts[-1] in a.texts() and texts[-1] in b.texts())
        self.assertEqual(b.texts(), texts[5:])
        self.assertEqual([each["sender"] for each in a.status()["messages"]], ["b"] * 50)

    def test_bad_posts_are_refused(self):
        a = Server(self, "a").ready()
        self.assertEqual([a.post(body) for body in (b"", b"\xff", b"x" * 1025)], [400, 400, 413])
        for headers in ({"Origin": "http://other.example"}, {"Origin": "null"},
                        {"Origin": "http://127.0.0.1:1"}, {"Sec_Fetch_Site": "cross-site"},
                        {"Sec_Fetch_Site": "same-site"},
                        {"Origin": "http://other.example", "Host": "other.example"}):
            self.assertEqual(a.post(b"no", **headers), 403, headers)
        self.assertEqual(a.request("GET", "/status", Host="other.example").status, 403)
        self.assertEqual(a.request("GET", "/broadcast").status, 405)
        self.assertEqual(
            a.post(b"x" * 1024, Origin=f"http://{a.host}", Sec_Fetch_Site="same-origin"), 202)
        cluster.poll(a.texts)
        self.assertEqual(a.texts(), ["x" * 1024])

    def test_what_another_program_publishes_is_checked(self):
        a = Server(self, "a").ready()
        other = self.agent('"\\', join=a.address).ready()
        other.tell("broadcast hex:" + "ff" * 100_000)
        cluster.poll(lambda: a.texts() == ["\ufffd" * 1024 + "…"])
        for bad in "javascript:alert(1)", "other.example:80", "127.0.0.1:80/x", "x@127.0.0.1:80":
            other.tell("set http [::1]:80")
            cluster.poll(lambda: a.member('"\\').get("page") == "http://[::1]:80/")
            other.tell(f"set http {bad}")
            cluster.poll(lambda: a.member('"\\')["page"] is None)

    def test_a_failed_start_names_the_cause(self):
        self.assert_fails(Server(self, "a", "--host", "nonsense"), "--host")
        self.assert_fails(Server(self, "a", "--join-timeout", "1", join=self.free_address()),
                          "cannot join")


if __name__ == "__main__":
    cluster.main()
