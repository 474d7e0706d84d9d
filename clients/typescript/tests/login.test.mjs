import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { setUpWith } from "./support.mjs";

async function setUp(t) {
  const { start, url } = await setUpWith(["-sign-in", "-key", "right"], t);
  const browse = (page, redirect) => {
    assert.ok(page.startsWith(url), page);
    return fetch(page, { redirect });
  };
  return { client: await start(), browse };
}

/** An MCP server that gets as far as asking for a sign-in. */
async function locked(t) {
  const server = createServer((request, response) => {
    const endpoints = { authorization_endpoint: `${url}/authorization`, token_endpoint: `${url}/token` };
    const about = { resource: url, authorization_servers: [url], issuer: url, code_challenge_methods_supported: ["S256"] };
    response.writeHead(request.url.includes(".well-known") ? 200 : 401, { "content-type": "application/json" });
    response.end(JSON.stringify({ ...about, ...endpoints }));
  });
  t.after(() => server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return url;
}

test("a key", async (t) => {
  const { client } = await setUp(t);
  await assert.rejects(client.login("fake", {}), /needs an apiKey, or an openUrl/);
  await assert.rejects(client.login("fake", { apiKey: "wrong" }), { kind: "auth" });
  assert.equal((await client.login("fake", { apiKey: "right" })).status, "ready");
  assert.equal((await (await client.createSession()).send("Hi").result).text, "Hi");
  assert.equal((await client.logout("fake")).status, "not_configured");
});

test("a browser here or elsewhere", async (t) => {
  const { client, browse } = await setUp(t);
  const paste = async (page) => client.completeLogin((await browse(page, "manual")).headers.get("location"));
  for (const openUrl of [(page) => browse(page, "follow"), paste]) {
    assert.equal((await client.login("chatgpt", { openUrl })).status, "ready");
    assert.equal((await client.logout("chatgpt")).status, "not_configured");
  }
});

test("a sign-in ends on a cancel or a failed callback", async (t) => {
  const { client, browse } = await setUp(t);
  const controller = new AbortController();
  await assert.rejects(client.login("chatgpt", { openUrl: () => controller.abort(), signal: controller.signal }), { name: "AbortError" });
  await assert.rejects(client.login("chatgpt", { openUrl: () => Promise.reject(new Error("no browser")) }), /no browser/);
  assert.equal((await client.login("chatgpt", { openUrl: (page) => browse(page, "follow") })).status, "ready");
});

test("a cancel frees the session of an MCP sign-in", async (t) => {
  const [{ client }, url] = [await setUp(t), await locked(t)];
  await client.login("fake", { apiKey: "right" });
  const session = await client.createSession({ mcpServers: [{ name: "m", url, oauth: { id: "me" } }] });
  assert.deepEqual((await session.mcpServers()).map(({ name }) => name), ["m"]);
  const controller = new AbortController();
  const openUrl = (page) => controller.abort(new Error(page));
  await assert.rejects(session.mcpLogin("m", { openUrl, signal: controller.signal }), /\/authorization\?/);
  assert.equal((await session.configure({ title: "Free" })).title, "Free");
});
