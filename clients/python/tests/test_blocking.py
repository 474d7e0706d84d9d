import os
import select
import signal
import sys

from support import HANG, Case, calls
from yoi_client import Client, YoiError

STREAM = """
from yoi_client import Client
client = Client()
turn = client.create_session().send("Count.")
try:
    for text in turn.text():
        print(text, flush=True)
except KeyboardInterrupt:
    print(turn.result()["stopReason"])
"""


class BlockingTest(Case):
    def test_a_conversation_outlives_its_client(self):
        def double(n: int):
            return 2 * n

        with Client(env=self.env) as client:
            session = client.create_session(session_id="kept", tools=[double], max_tokens=50)
            self.assertEqual("".join(session.send("one two").text()), "one two")
            self.assertNotIn("maxTokens", session.configure(max_tokens=None))
            self.assertFalse(session.steer("idle"))
        self.script(calls("double", n=21), {"text": "42"})
        with Client(env=self.env) as client:
            session = client.session("kept", tools=[double])
            [end] = [event["params"] for event in session.send("Double.") if event["method"] == "tool/end"]
            self.assertEqual(end["content"], [{"type": "text", "text": "42"}])
            self.assertEqual(len(session.get()["messages"]), 6)
            self.assertEqual(len(client.request("session/list")["sessions"]), 1)

    def test_leaving_the_loop_cancels(self):
        self.script(HANG)
        with Client(env=self.env) as client:
            turn = client.create_session().send("Count.")
            for _ in turn.text():
                break
            self.assertEqual(turn.result()["stopReason"], "cancelled")

    def test_a_killed_server(self):
        self.script(HANG)
        with Client(env=self.env) as client, self.assertRaisesRegex(YoiError, "killed by signal 9"):
            for _ in client.create_session().send("Count.").text():
                os.kill(client.pid, signal.SIGKILL)

    def test_ctrl_c_cancels_the_turn_and_spares_the_server(self):
        self.script(HANG)
        with self.start(sys.executable, "-c", "import os; os.setsid()" + STREAM) as program:
            self.assertEqual(program.stdout.readline(), "one \n")
            os.killpg(program.pid, signal.SIGINT)
            self.assertEqual(program.communicate(), ("cancelled\n", ""))

    def test_the_server_ends_with_a_killed_client(self):
        # The server holds a FIFO open, so the end of that is the end of the server.
        fifo, wrapper = self.work / "fifo", self.work / "server"
        os.mkfifo(fifo)
        wrapper.write_text(f"#!/bin/sh\nexec yoi-server 3>'{fifo}'\n")
        wrapper.chmod(0o700)
        self.env["YOI_SERVER"] = str(wrapper)
        self.script(HANG)
        with self.start(sys.executable, "-c", STREAM) as program, fifo.open() as alive:
            self.assertEqual(program.stdout.readline(), "one \n")
            self.assertEqual(select.select([alive], [], [], 0)[0], [])
            program.kill()
            self.assertEqual(alive.read(), "")
