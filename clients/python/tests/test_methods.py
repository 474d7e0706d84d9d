import os
import queue
from datetime import datetime
from pathlib import Path

from support import HANG, Case, calls
from yoi_client import AsyncClient, TurnView, YoiError, protocol

SECOND_MODEL = """
[[model]]
provider = "fake"
id = "second"
context_window = 100000
price = { input = 1.0, output = 1.0 }
"""


def story(view):
    """What a live view and a stored one must agree on."""
    messages = [
        (m.role, m.model, m.content, [(b.type, b.tool and b.tool.status) for b in m.blocks]) for m in view.messages
    ]
    notices = [{**notice, "createdAt": None} for notice in view.notices]
    return view.id, view.text, view.stop_reason, view.error, view.retries, messages, notices


class MethodsTest(Case):
    def test_settings_and_their_announcements(self):
        heard, notified = queue.Queue(), []
        client = self.connect(on_announcement=heard.put, on_notification=notified.append)
        self.assertEqual(client.set_config({"budget.daily_usd": 5})["values"]["budget.daily_usd"], 5)
        self.assertEqual(heard.get(timeout=60), {"method": "providers/changed", "params": {}})
        client.set_config({"budget.daily_usd": None})
        self.assertNotIn("budget.daily_usd", client.get_config()["values"])
        self.assertRaisesRegex(YoiError, "modle", client.set_config, {"modle": "a"})
        client.create_session().send("Hi").result()
        while heard.get(timeout=60)["method"] != "sessions/changed":
            pass
        self.assertTrue(all("seq" in event["params"] for event in notified))

    def test_searching_files(self):
        for name in "alpha.txt", "almost.txt", "beta.txt":
            (self.work / name).touch()
        client = self.connect()
        self.assertCountEqual(client.search_files(self.work, "al")["paths"], ["alpha.txt", "almost.txt"])
        self.assertEqual(len(client.search_files(self.work, "al", limit=1)["paths"]), 1)

    def test_a_reopened_session_tells_the_same_story(self):
        with Path(self.env["YOI_CONFIG_DIR"], "models.toml").open("a") as models:
            models.write(SECOND_MODEL)
        refused = {"error": {"name": "auth"}}
        self.script(refused, refused, calls("add"), {"text": "a b", "fault": "cut", "after": 1}, {"text": "no"})
        self.script({"error": {"name": "quota"}}, {"text": "[1]"})

        def add():
            return 1

        session = self.connect().create_session(tools=[add], fallback=["fake/second"])
        turns = [session.send("Add."), session.retry()]
        for turn in turns:
            self.assertRaises(YoiError, turn.result)
        turns.append(session.retry(response_format=list[int]))
        self.assertEqual(turns[2].result()["output"], [1])

        last = turns[2].view
        self.assertEqual(last.retries, turns[1].id)
        self.assertEqual([notice["type"] for notice in last.notices], ["retry", "warning", "fallback"])
        self.assertEqual([message.model for message in last.messages], ["fake/model", "fake/model", "fake/second"])
        stored = TurnView.of_history(self.connect().session(session.id).get())
        self.assertEqual([story(view) for view in stored], [story(turn.view) for turn in turns])
        for view in last, stored[2]:
            self.assertIsNotNone(datetime.strptime(view.messages[0].created_at[:19], "%Y-%m-%dT%H:%M:%S"))

    async def test_the_history_has_imported_messages_and_the_running_turn(self):
        self.script(HANG)
        async with AsyncClient(env=self.env) as client:
            before = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
            session = await client.create_session(messages=before)
            texts = session.send("Count.").text()
            await anext(texts)
            views = TurnView.of_history(await session.get())
        self.assertEqual([(view.text, len(view.messages)) for view in views], [("Hello", 2), ("one ", 1)])

    def test_changes_rewind_and_redo(self):
        steps = [{"text": "Write", "status": "in_progress"}]
        self.script(calls("plan", steps=steps), calls("shell", command="echo a > a"), {"text": "Done."})
        events, asked = [], []

        def approve(request):
            asked.append(request["options"][0]["id"])
            return {"decision": "allow", "option": asked[0]}

        self.script(calls("write", path="b", content=""), calls("write", path="c", content=""), {"text": "Done."})
        session = self.connect(on_notification=events.append, approve=approve).create_session(
            cwd=self.work, permission_mode="full"
        )
        turn = session.send("Write.")
        turn.result()
        self.assertEqual(turn.view.plan, steps)
        self.assertEqual([diff["newText"] for diff in session.changes(turn.id)["diffs"]], ["a\n"])
        self.assertEqual(session.rewind(commands=True, dry_run=True)["restored"], [str(self.work / "a")])
        self.assertEqual(os.listdir(self.work), ["a"])
        session.rewind(turn_id=turn.id, commands=True)
        self.assertEqual(os.listdir(self.work), [])
        self.assertEqual(session.redo()["turnId"], turn.id)

        session.configure(permission_mode="ask")
        session.send("More.").result()
        self.assertEqual((asked, sorted(os.listdir(self.work))), (["edits"], ["a", "b", "c"]))
        rewinds = [event["params"]["turnIds"] for event in events if event["method"] == "session/rewound"]
        self.assertEqual(rewinds, [[turn.id], [turn.id]])

    def test_jobs_and_commands(self):
        commands = Path(self.env["YOI_CONFIG_DIR"], "commands")
        commands.mkdir()
        (commands / "serve.md").write_text("Start the server.")
        self.script(calls("shell", command="tail -f /dev/null", background=True), {"text": "Started."})
        session = self.connect().create_session(cwd=self.work, permission_mode="full")
        self.assertEqual([command["name"] for command in session.commands()], ["serve"])
        session.send([{"type": "command", "name": "serve"}]).result()
        [job] = session.jobs()
        self.assertEqual([job["status"], session.stop_job(job["jobId"])[0]["status"]], ["running", "stopped"])

    def test_the_client_knows_this_servers_features(self):
        self.assertEqual(set(self.connect().info["features"]), protocol.FEATURES)

    def test_an_older_server_is_named_with_what_it_lacks(self):
        with self.assertWarnsRegex(RuntimeWarning, "0.1.0 lacks the feature capabilities.serverEvents"):
            client = self.connect(command=os.environ["YOI_TEST_RELEASE"], on_announcement=print)
        session = client.create_session()
        self.assertEqual(session.send("[1]").result()["text"], "[1]")
        for feature, work in {
            "auth/login": lambda: client.login("fake", open_url=print),
            "config/get": client.get_config,
            "session/retry": session.retry,
            "session/rewind.dryRun": lambda: session.rewind(dry_run=True),
            "budget.pool": lambda: client.create_session(budget={"pool": "a"}),
            "content.command": lambda: session.send([{"type": "command", "name": "a"}]),
        }.items():
            with self.assertRaisesRegex(YoiError, f"yoi-server 0.1.0 lacks the feature {feature};") as caught:
                work()
            self.assertEqual((caught.exception.kind, client.supports(feature)), ("server_too_old", False))
        with self.assertRaisesRegex(YoiError, "modle") as caught:
            client.create_session(modle="a")
        self.assertEqual(caught.exception.kind, "invalid_request")
        self.assertEqual([view.text for view in TurnView.of_history(session.get())], ["[1]"])
        self.assertTrue(client.supports("session/rewind"))
        session.rewind()
        self.assertEqual(session.get()["messages"], [])
