import asyncio
import concurrent.futures
import http.client
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

from support import DIRECT, Case
from yoi_client import AsyncClient, YoiError


class Locked(BaseHTTPRequestHandler):
    """An MCP server that gets as far as asking for a sign-in."""

    def do_GET(self):
        url = f"http://127.0.0.1:{self.server.server_port}"
        endpoints = {f"{name}_endpoint": f"{url}/{name}" for name in ("authorization", "token")}
        about = {"resource": url, "authorization_servers": [url], "issuer": url}
        self.send_response_only(200 if ".well-known" in self.path else 401)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(about | endpoints | {"code_challenge_methods_supported": ["S256"]}).encode())

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()


class LoginTest(Case):
    fake_flags = "-sign-in", "-key", "right"

    def browse(self, url):
        self.assertTrue(url.startswith(self.url), url)
        DIRECT.open(url).close()

    def test_a_key(self):
        client = self.connect()
        self.assertRaises(TypeError, client.login, "fake")
        with self.assertRaises(YoiError) as caught:
            client.login("fake", api_key="wrong")
        self.assertEqual(caught.exception.kind, "auth")
        self.assertEqual(client.login("fake", api_key="right")["status"], "ready")
        self.assertEqual(client.create_session().send("Hi").result()["text"], "Hi")
        self.assertEqual(client.logout("fake")["status"], "not_configured")

    def test_a_browser_here_or_elsewhere(self):
        def paste(url):
            self.assertTrue(url.startswith(self.url), url)
            page = http.client.HTTPConnection(urlsplit(url).netloc)
            self.addCleanup(page.close)
            page.request("GET", url.removeprefix(self.url))
            client.complete_login(page.getresponse().headers["Location"])

        client = self.connect()
        for open_url in self.browse, paste:
            self.assertEqual(client.login("chatgpt", open_url=open_url)["status"], "ready")
            self.assertEqual(client.logout("chatgpt")["status"], "not_configured")

    def test_a_sign_in_ends_on_a_cancel_or_a_failed_callback(self):
        def fail(url):
            raise OSError("no browser")

        client, cancel = self.connect(), threading.Event()
        with self.assertRaises(concurrent.futures.CancelledError):
            client.login("chatgpt", open_url=lambda url: cancel.set(), cancel=cancel)
        self.assertRaisesRegex(OSError, "no browser", client.login, "chatgpt", open_url=fail)
        self.assertEqual(client.login("chatgpt", open_url=self.browse)["status"], "ready")

    async def test_cancelling_the_task_frees_the_session_of_an_mcp_sign_in(self):
        locked = HTTPServer(("127.0.0.1", 0), Locked)
        threading.Thread(target=locked.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(locked.server_close)
        self.addCleanup(locked.shutdown)
        url, pages = f"http://127.0.0.1:{locked.server_port}", asyncio.Queue()
        async with AsyncClient(env=self.env) as client:
            await client.login("fake", api_key="right")
            session = await client.create_session(mcp_servers=[{"name": "m", "url": url, "oauth": {"id": "me"}}])
            self.assertEqual([server["name"] for server in await session.mcp_servers()], ["m"])
            login = asyncio.ensure_future(session.mcp_login("m", open_url=pages.put))
            self.assertIn(url + "/authorization?", await asyncio.wait_for(pages.get(), 60))
            login.cancel()
            self.assertEqual((await session.configure(title="Free"))["title"], "Free")
