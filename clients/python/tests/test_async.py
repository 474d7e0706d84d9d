import asyncio
import os
import signal

from support import HANG, Case, calls
from yoi_client import AsyncClient, ToolResult, TurnView, YoiError


async def until(turn, method):
    """Returns the iterator, since dropping it would cancel the turn."""
    events = aiter(turn)
    while (await anext(events))["method"] != method:
        pass
    return events


class AsyncTest(Case):
    async def asyncSetUp(self):
        asyncio.get_running_loop().slow_callback_duration = 60  # Large messages take their time.

    async def session(self, options=(), **settings):
        self.client = await AsyncClient(env=self.env, **dict(options)).start()
        self.addAsyncCleanup(self.client.close)
        return await self.client.create_session(**settings)

    async def failure(self, work):
        with self.assertRaises(YoiError) as caught:
            await work
        return caught.exception

    async def test_streams(self):
        seen = []
        session = await self.session({"on_notification": seen.append})
        self.script({"thinking": "Easy.", "deltas": ["富士山\u2028", "is 🗻"]})
        turn = session.send("How tall?")
        self.assertEqual("".join([text async for text in turn.text()]), "富士山\u2028is 🗻")
        self.assertEqual((await turn)["text"], turn.view.text)
        self.assertEqual([(b.type, b.state) for b in turn.view.blocks], [("thinking", "stopped"), ("text", "stopped")])
        self.assertEqual([event["params"]["seq"] for event in seen], list(range(1, turn.view.end["seq"] + 1)))
        late = TurnView()
        for event in seen[-4:]:
            late.apply(event)
        self.assertEqual((late.blocks, late.end), ([], turn.view.end))

    async def test_turns_get_their_own_notifications(self):
        sessions = [await self.session(), await self.client.create_session()]
        turns = [sessions[i % 2].send(f"echo {i}") for i in range(10)]
        await asyncio.gather(*turns)
        self.assertEqual([turn.view.text for turn in turns], [f"echo {i}" for i in range(10)])

    async def test_tools(self):
        def add(a: int, b: int = 2):
            return {"sum": a + b}

        async def broken():
            raise ValueError("no luck")

        session = await self.session(tools=[add])
        self.script(calls("add", a=1), {"text": "3"}, calls("broken"), calls("refuse"), {"text": "Sorry."})
        turn = session.send("Add.")
        await turn
        tool = turn.view.blocks[0].tool
        self.assertEqual((tool.status, tool.input, tool.content[0]["text"]), ("ok", {"a": 1}, '{"sum": 3}'))

        def refuse():
            return ToolResult("not today", is_error=True)

        await session.configure(tools=[broken, refuse])
        turn = session.send("Again.")
        await turn
        told = [(block.tool.status, block.tool.content[0]["text"]) for block in turn.view.blocks[:2]]
        self.assertEqual([status for status, _ in told], ["error", "error"])
        self.assertIn("ValueError: no luck", told[0][1])
        self.assertEqual(told[1][1], "not today")

    async def test_approval(self):
        def approve(request):
            return "allow" if request["diff"]["newText"] == "yes" else {"decision": "deny", "message": "Not that."}

        session = await self.session({"approve": approve}, cwd=str(self.work), permission_mode="ask")
        self.script(calls("write", path="a", content="yes"), calls("write", path="b", content="no"), {"text": "Done."})
        turn = session.send("Write.")
        await turn
        self.assertEqual([block.tool.status for block in turn.view.blocks[:2]], ["ok", "denied"])
        self.assertIn("Not that.", turn.view.blocks[1].tool.content[0]["text"])
        self.assertEqual(os.listdir(self.work), ["a"])

    async def test_buffers(self):
        buffers = {str(self.work / "a"): "unsaved"}

        def write(request):
            buffers[request["path"]] = request["text"]
            return True

        options = {"read_file": lambda request: buffers.get(request["path"]), "write_file": write}
        session = await self.session(options, cwd=str(self.work), permission_mode="workspace")
        (self.work / "a").write_text("saved")
        self.script(calls("read", path="a"), calls("edit", path="a", old_text="unsaved", new_text="new"), {"text": "."})
        await session.send("Edit.")
        self.assertEqual((*buffers.values(), (self.work / "a").read_text()), ("new", "saved"))

    async def test_retry(self):
        session = await self.session()
        self.script({"text": "From here", "fault": "cut", "after": 1}, {"text": "From July."})
        turn = session.send("When?")
        self.assertEqual("".join([text async for text in turn.text()]), "From \nFrom July.")
        self.assertEqual(turn.view.text, "From July.")

    async def test_errors(self):
        session = await self.session()
        self.script({"error": {"name": "auth"}})
        error = await self.failure(until(session.send("Hi"), "never"))
        self.assertEqual((error.kind, error.code, error.data["status"]), ("auth", -32000, 401))
        self.assertEqual((await self.failure(self.client.session("none").get())).kind, "session_not_found")
        self.assertEqual((await self.failure(session.configure(temperature=9))).kind, "invalid_request")

    async def test_cancelling_the_task(self):
        started, stopped = asyncio.Event(), asyncio.Event()

        async def slow():
            started.set()
            try:
                await asyncio.Future()
            finally:
                stopped.set()

        session = await self.session(tools=[slow])
        self.script(calls("slow"))
        turn = session.send("Wait.")
        task = asyncio.ensure_future(turn)
        await started.wait()
        task.cancel()
        await stopped.wait()
        self.assertEqual((await turn)["stopReason"], "cancelled")
        self.assertTrue(task.cancelled())
        self.assertEqual(turn.view.blocks[0].tool.status, "cancelled")

    async def test_leaving_the_loop_cancels_that_turn_alone(self):
        session = await self.session()
        self.script(HANG)
        turn, queued = session.send("Count."), session.send("next")
        async for _ in turn.text():
            break
        self.assertEqual((await turn)["stopReason"], "cancelled")
        self.assertEqual([(block.text, block.state) for block in turn.view.blocks], [("one ", "aborted")])
        self.assertEqual((await queued)["text"], "next")

    async def test_a_view_joins_a_running_turn(self):
        session = await self.session()
        self.script(HANG)
        turn = session.send("Count.")
        _events = await until(turn, "block/delta")
        running = (await session.get())["running"]
        self.assertEqual(TurnView(running).blocks, turn.view.blocks)
        for news, state in ({"done": True}, "stopped"), ({"aborted": True}, "aborted"):
            running["blocks"][0] |= news
            self.assertEqual(TurnView(running).blocks[0].state, state)

    async def test_20_mb_each_way(self):
        session = await self.session()
        big = "word " * 4_000_000
        self.script({"deltas": ["word " * 1000] * 4000})
        turn = session.send(big)
        [start, *_] = [event async for event in turn]
        self.assertTrue(start["params"]["content"][0]["text"] == (await turn)["text"] == turn.view.text == big)

    async def test_a_message_past_the_limit_fails_alone(self):
        def flood():
            return "x" * self.client.info["limits"]["messageBytes"]

        session = await self.session(tools=[flood])
        self.assertIn("the limit is", str(await self.failure(session.steer(flood()))))
        self.script(calls("flood"), {"text": "Too much."})
        turn = session.send("Go.")
        await turn
        self.assertIn("the limit is", turn.view.blocks[0].tool.content[0]["text"])

    async def test_a_killed_server_fails_everything(self):
        session = await self.session({"command": "sh", "args": ["-c", "echo last words >&2; exec yoi-server"]})
        self.script(HANG)
        turn, queued = session.send("Count."), session.send("next")
        events = await until(turn, "block/delta")
        os.kill(self.client.pid, signal.SIGKILL)
        for work in anext(events), queued, session.get():
            error = await self.failure(work)
            self.assertEqual(
                (error.kind, str(error)), ("server_exited", "yoi-server was killed by signal 9\nlast words")
            )
        self.assertEqual(turn.view.blocks[0].state, "aborted")

    async def test_a_server_that_cannot_start(self):
        missing = AsyncClient(env=self.env | {"YOI_SERVER": str(self.work / "absent")})
        self.assertRegex(str(await self.failure(missing.start())), "cannot start .*absent.* PATH")
        refused = AsyncClient(env=self.env, args=["--nonsense"])
        self.assertRegex(str(await self.failure(refused.start())), "status 2\n.*nonsense")

    async def test_close_saves_the_turn_and_ends_the_server(self):
        session = await self.session()
        self.script(HANG)
        turn = session.send("Count.")
        _events = await until(turn, "block/delta")
        await self.client.close()
        self.assertEqual((await turn)["stopReason"], "cancelled")
        self.assertRaises(ProcessLookupError, os.kill, self.client.pid, 0)
        self.assertEqual(str(await self.failure(session.get())), "the client is closed")
