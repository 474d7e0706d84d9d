import contextlib
import fcntl
import json
import os
import re
import sys
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support import DIRECT, ROOT, Case
from yoi_client import Client

EXTRACT = sys.executable, ROOT / "examples/extract.py"
PEOPLE = [{"name": f"人{i}", "age": i, "city": "Osaka"} for i in range(300)]
LINES = "".join(f"{person['name']}, aged {person['age']}, lives in Osaka.\n" for person in PEOPLE)


class Limiter(ThreadingHTTPServer):
    """Stands before the fake provider. It serves four calls at once, and stalls halfway until `go_on` is set."""

    request_queue_size = 64

    def __init__(self, provider, script):
        super().__init__(("127.0.0.1", 0), Call)
        self.provider, self.script = provider, script
        self.slots, self.lock = threading.Semaphore(4), threading.Lock()
        self.refused, self.halfway, self.go_on = threading.Event(), threading.Event(), threading.Event()
        self.served = 0

    def serve(self, request):
        self.refused.wait()  # so that the limit is met on any machine
        with self.lock:
            if self.served < len(PEOPLE) // 2 or self.go_on.is_set():
                self.served += 1
                self.script({"text": json.dumps(PEOPLE[int(re.search(rb"aged (\d+)", request.data)[1])])})
                with DIRECT.open(request) as response:
                    return response.read()
        self.halfway.set()
        self.go_on.wait()
        return None


class Call(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not self.server.slots.acquire(blocking=False):
            self.server.refused.set()
            self.reply(429, "application/json", b'{"error":{"type":"rate_limit_error","message":"Slow down."}}')
            return
        try:
            answer = self.server.serve(urllib.request.Request(self.server.provider + self.path, body, self.headers))
        finally:
            self.server.slots.release()
        if answer:
            self.reply(200, "text/event-stream", answer)

    def reply(self, status, kind, body):
        self.send_response_only(status)
        self.send_header("Content-Type", kind)
        with contextlib.suppress(ConnectionError):  # after the kill
            self.end_headers()
            self.wfile.write(body)


class ExtractTest(Case):
    def limit(self):
        limiter = Limiter(self.url, self.script)
        threading.Thread(target=limiter.serve_forever, daemon=True).start()
        for end in limiter.server_close, limiter.shutdown, limiter.go_on.set, limiter.refused.set:
            self.addCleanup(end)
        providers = Path(self.env["YOI_CONFIG_DIR"], "providers.toml")
        providers.write_text(providers.read_text().replace(self.url, f"http://127.0.0.1:{limiter.server_port}"))
        with providers.with_name("config.toml").open("a") as config:
            config.write("retry.delay_seconds = 0.01\n")
        return limiter

    def test_a_killed_job_goes_on_under_its_cap_and_a_rate_limit(self):
        limiter, output = self.limit(), self.work / "people.jsonl"
        job = *EXTRACT, "--output", output, "--max-usd"
        # The server holds a FIFO open, so the end of that is the end of its calls.
        fifo, wrapper = self.work / "fifo", self.work / "server"
        os.mkfifo(fifo)
        wrapper.write_text(f"#!/bin/sh\nexec yoi-server 3>'{fifo}'\n")
        wrapper.chmod(0o700)
        with self.start("env", f"YOI_SERVER={wrapper}", *job, "2") as first:
            first.stdin.write(LINES)
            first.stdin.close()
            with fifo.open() as alive:
                reached = limiter.halfway.wait(120)
                first.kill()
                alive.read()
            self.assertTrue(reached, first.stderr.read())
        limiter.go_on.set()
        done = output.read_bytes().count(b"\n")
        self.assertIn(done, range(150 - 16, 151))
        with output.open("ab") as file:
            file.write('{"line": 299, "text": "人'.encode()[:-1])

        # This cap would pay for a row, had the first run not spent more.
        self.assertEqual(self.output_of(*job, "0.02", stdin=LINES, status=1).count("budget"), 300 - done)
        self.assertEqual(limiter.served, 150)

        self.output_of(*job, "2", stdin=LINES)
        rows = sorted(map(json.loads, output.read_bytes().splitlines()), key=lambda row: row["line"])
        self.assertEqual([row["person"] for row in rows], PEOPLE)
        self.assertEqual(limiter.served, 150 + 300 - done)
        with Client(env=self.env) as client:
            self.assertLess(sum(row["costUsd"] for row in client.request("usage/get")["rows"]), 2)

    def test_rows_go_to_stdout_and_failures_to_stderr(self):
        self.script({"text": json.dumps(PEOPLE[0])})
        line = LINES.splitlines()[0]
        output = self.output_of(*EXTRACT, "--max-usd", "0.02", stdin="\n" + line)
        self.assertEqual(json.loads(output), {"line": 2, "text": line, "person": PEOPLE[0]})
        self.assertIn("line 1: invalid_output", self.output_of(*EXTRACT, stdin="It rains.", status=1))

    def test_a_second_run_neither_pays_again_nor_harms_a_file(self):
        output = self.work / "people.jsonl"
        job = *EXTRACT, "--output", output
        output.write_text("my notes")
        self.assertIn("something other than rows", self.output_of(*job, stdin="Ben", status=1))
        self.assertEqual(output.read_text(), "my notes")

        output.write_text('{"line": 1, "text": "Aiko"}\n{"li')
        self.script({"text": json.dumps(PEOPLE[0])})
        self.output_of(*job, stdin="Ben\nAiko\n")
        self.assertEqual([json.loads(row)["text"] for row in output.read_text().splitlines()], ["Aiko", "Ben"])

        with output.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            self.assertIn("another run", self.output_of(*job, stdin="Cleo", status=1))
