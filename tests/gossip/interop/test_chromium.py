"""The page of cluster-server in a real browser."""

import json

import cluster
from browser import Browser
from cluster_server import Server

HOSTILE_NAME = "<img src=x onerror=document.body.remove()>"
HOSTILE_TEXT = "</bdi><script>document.body.remove()</script><b>&amp;</b> " + "wide" * 100


class Page(cluster.ClusterTest):
    def submit(self, text):
        self.browser.evaluate(f"document.getElementById('text').value = {json.dumps(text)};"
                              "document.getElementById('send').click()")

    # It is one test, because a browser is slow to start.
    def test_a_visit(self):
        self.first = Server(self, "first").ready()
        self.second = Server(self, "second", mode="leader-followers",
                             join=self.first.address).ready()
        self.hostile = self.agent(HOSTILE_NAME, join=self.first.address).ready()
        self.browser = Browser(self)
        self.browser.open(self.first.page)

        self.check_members_and_workers()
        self.check_hostile_text()
        self.check_plot()
        self.check_phone_in_the_dark()
        self.check_that_nothing_went_wrong()
        self.check_form_on_another_member()
        self.check_failures()

    def check_members_and_workers(self):
        cluster.poll(lambda: self.browser.read("#members a", "href") == [self.second.page])
        self.browser.wait_for_text("#census", "3 live")
        self.assertEqual(self.browser.read("#members .name"), [HOSTILE_NAME, "first", "second"])
        workers = self.browser.read("#workers li")
        self.assertEqual(["steals" in each for each in workers], [True, True])

    def check_hostile_text(self):
        self.hostile.tell("set http javascript:document.body.remove()//:80")
        self.hostile.tell("set mode work-stealing")
        self.hostile.tell(f"broadcast {HOSTILE_TEXT}")
        self.browser.wait_for_text("#members li:first-child", "work-stealing")
        self.browser.wait_for_text("#messages", HOSTILE_TEXT)
        self.assertEqual(self.browser.read("#messages bdi"), [HOSTILE_NAME, HOSTILE_TEXT])
        self.assertEqual(self.browser.read("img, b, main script"), [])
        self.assertEqual(self.browser.read("#members a", "href"), [self.second.page])

    def check_plot(self):
        def shows_load():
            self.second.request("GET", "/work")
            return (self.browser.read("#rate") != ["0"] and
                    self.browser.read("#area", "getBBox().height")[0] > 10)
        cluster.poll(shows_load)
        self.browser.wait_for_text("#shares", "over 2 members")
        self.browser.wait_for_text("#settled", "settled")

    def check_phone_in_the_dark(self):
        def background(scheme):
            self.browser.call("Emulation.setEmulatedMedia",
                              features=[{"name": "prefers-color-scheme", "value": scheme}])
            return self.browser.evaluate("getComputedStyle(document.body).backgroundColor")
        self.assertNotEqual(background("light"), background("dark"))
        self.browser.resize(360, 740)
        self.assertEqual(set(self.browser.read("html, ul", "scrollWidth - each.clientWidth")), {0})

    def check_that_nothing_went_wrong(self):
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])
        logged = [each["entry"] for each in self.browser.seen("Log.entryAdded")]
        self.assertEqual([each for each in logged if each["source"] == "security"], [])
        requests = self.browser.seen("Network.requestWillBeSent")
        fetched = {each["request"]["url"] for each in requests}
        self.assertEqual(fetched - {"data:,"}, {self.first.page, self.first.page + "status"})
        self.assertEqual(self.first.status()["requests"], 1)

    def check_form_on_another_member(self):
        self.browser.wait_for_load(lambda: self.browser.read("#members a", "click()"))
        self.browser.wait_for_text("#self", "second")
        self.browser.wait_for_text("#workers", "turns as leader")
        self.submit("é" * 513)
        self.browser.wait_for_text("#refusal", "1,024 bytes")
        self.submit("<i>héllo</i>")
        self.hostile.expect("message", sender="second", text="<i>héllo</i>")
        self.browser.wait_for_text("#messages li:first-child", "<i>héllo</i>")
        cluster.poll(lambda: self.browser.read("#text", "value") == [""])

    def check_failures(self):
        self.hostile.kill()
        self.browser.wait_for_text("#members .failed", "failed")
        cluster.poll(lambda: self.browser.read("#silence", "hidden") == [True])
        self.second.kill()
        self.browser.wait_for_text("#silence:not([hidden])", "stopped answering")
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])


if __name__ == "__main__":
    cluster.main()
