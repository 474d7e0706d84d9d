import json
import os
import signal
import subprocess
import tempfile
import unittest
import urllib.request
from pathlib import Path

from yoi_client import Client

ROOT = Path(__file__).parents[3]
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
HANG = {"text": "one two three", "fault": "hang", "after": 1}

# A shell's background job ignores SIGINT, and so would the programs that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)


def calls(name, **arguments):
    return {"toolCalls": [{"name": name, "input": json.dumps(arguments)}]}


class Case(unittest.IsolatedAsyncioTestCase):
    """Gives each test a fake provider, a work folder, and an environment that knows of no other provider."""

    fake_flags = ()

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        home = Path(scratch.name).resolve()
        self.work = home / "work"
        self.work.mkdir()
        command = ["fakeprovider", "-exit-with-stdin", "-config-dir", home / "config", "-window", "40000000"]
        fake = subprocess.Popen([*command, *self.fake_flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.addCleanup(fake.communicate)
        self.url = fake.stdout.readline().strip()
        self.env = {
            "HOME": str(home),
            "YOI_CONFIG_DIR": str(home / "config"),
            "YOI_STATE_DIR": str(home / "state"),
            "YOI_MODEL": "fake/model",
            "OLLAMA_HOST": self.url,
        }

    def connect(self, **options):
        client = Client(env=self.env, **options)
        self.addCleanup(client.close)
        return client

    def script(self, *replies):
        DIRECT.open(self.url + "/script", json.dumps(replies).encode()).close()

    def start(self, *command):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(command, env=os.environ | self.env, text=True, **pipes)

    def output_of(self, *command, stdin="", status=0):
        with self.start(*command) as process:
            out, err = process.communicate(stdin, timeout=120)
        self.assertEqual(process.returncode, status, err)
        return err if status else out
