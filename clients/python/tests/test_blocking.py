import asyncio
import os
import pty
import select
import signal
import subprocess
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

ASK = """
import sys
from yoi_client import Client
with Client(approve=lambda request: input("Allow?\\n")) as client:
    client.create_session(cwd=sys.argv[1]).send("Write.").result()
"""


class BlockingTest(Case):
    def test_on_notification_may_use_the_client(self):
        seen = []

        def listen(event):
            if event["method"] == "block/delta":
                session.cancel()
            seen.append(event["params"]["seq"])

        self.script(HANG)
        with Client(env=self.env, on_notification=listen) as client:
            session = client.create_session(cwd=self.work)
            turn = session.send("Count.")
            self.assertEqual(turn.result()["stopReason"], "cancelled")
            self.assertEqual(seen, list(range(1, turn.view.end["seq"] + 1)))

    def test_questions_are_answered_or_declined(self):
        question = calls("question", questions=[{"text": "Which?"}])
        self.script(question, question, {"text": "Done."})
        answers = iter([["B"], None])
        with Client(env=self.env, ask=lambda request: next(answers)) as client:
            events = list(client.create_session(cwd=self.work).send("Ask."))
        ends = [event["params"] for event in events if event["method"] == "tool/end"]
        self.assertEqual([end["status"] for end in ends], ["ok", "denied"])
        self.assertIn("A: B", ends[0]["content"][0]["text"])

    def test_a_tool_is_answered_however_it_ends(self):
        def exits():
            sys.exit(3)

        def stops():
            next(iter([]))

        async def exits_in_a_task():
            async def inner():
                sys.exit(3)

            await asyncio.create_task(inner())

        async def cancelled():
            raise asyncio.CancelledError

        async def blocks():
            session.get()

        causes = {exits: "SystemExit", stops: "StopIteration", exits_in_a_task: "SystemExit"}
        causes |= {cancelled: "CancelledError", blocks: "plain function"}
        with Client(env=self.env) as client:
            session = client.create_session(tools=causes)
            for tool, cause in causes.items():
                self.script(calls(tool.__name__), {"text": "Sorry."})
                turn = session.send("Go.")
                turn.result()
                self.assertIn(cause, turn.view.blocks[0].tool.content[0]["text"])

    def test_ctrl_c_ends_a_program_that_waits_for_approval(self):
        for ends in pty.openpty(), os.pipe()[::-1]:
            for end in ends:
                self.addCleanup(os.close, end)
            self.script(calls("write", path="a", content=""))
            command = [sys.executable, "-c", ASK, self.work]
            pipes = {"stdin": ends[1], "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            with subprocess.Popen(command, env=os.environ | self.env, **pipes) as program:
                self.assertEqual(program.stdout.readline(), b"Allow?\n")
                program.send_signal(signal.SIGINT)
                self.assertEqual(program.wait(), -signal.SIGINT)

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
