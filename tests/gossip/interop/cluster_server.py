"""Runs the cluster-server that $CLUSTER_SERVER names, as a member of a test's cluster."""

import contextlib
import http.client
import json
import os

import cluster


class Server(cluster.JsonProcess):
    def __init__(self, test, name, *flags, mode="work-stealing", **options):
        command = test.agent_command(name, "--json", "--port", "0", *flags, **options)
        command[0] = os.environ["CLUSTER_SERVER"]
        command[command.index("--mode") + 1] = mode
        super().__init__(test, command)
        test.addCleanup(lambda: test.assertNotIn("Sanitizer", "\n".join(self.log.all)))

    @staticmethod
    def matcher(event, fields):
        matches = cluster.JsonProcess.matcher(event, fields)
        return lambda line: not line.startswith("listening on") and matches(line)

    def ready(self):
        self.host = self.wait_for_line("listening on").split()[-1]
        self.page = f"http://{self.host}/"
        return super().ready()

    def request(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection(self.host, timeout=cluster.PATIENCE)
        with contextlib.closing(connection):
            connection.request(method, path, body,
                               {name.replace("_", "-"): value for name, value in headers.items()})
            answer = connection.getresponse()
            answer.body = answer.read()
            return answer

    def post(self, body, **headers):
        return self.request("POST", "/broadcast", body, **headers).status

    def status(self):
        return json.loads(self.request("GET", "/status").body)

    def member(self, name):
        return next((each for each in self.status()["members"] if each["name"] == name), {})

    def texts(self):
        return [each["text"] for each in self.status()["messages"]]
