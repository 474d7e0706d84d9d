// How answers and output are shown.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { use } from "../../acp/world.js";
import { code, setConfig, tap, world } from "./setup.mjs";

const fromEnd = (box) => box.evaluate((node) => node.scrollHeight - node.scrollTop - node.clientHeight);
const style = (locator, name) => locator.evaluate((node, name) => globalThis.getComputedStyle(node)[name], name);

test("a model's HTML stays text and loads nothing, and no failed half answer stays", async () => {
  const markup =
    '<img src="x" onerror="document.title=1"> ![a](data:image/png;base64,AA) [b](command:yoi.new) [c](../launch) End.';
  await world.script({ text: "Wrong start here", fault: "drop", after: 2 }, { text: markup });
  await code.say("<b>Show</b>");
  await code.finish("End.");
  await code.see('<img src="x"');
  await code.see("Trying fake/model");
  assert.equal(await code.chat.locator("main :is(img, b, a)").count(), 0);

  setConfig('model = "fake/model"\nretry.attempts = 1');
  await world.script({ text: "Wrong start again", fault: "drop", after: 2 });
  await code.say("Once more");
  await code.button("Retry").waitFor();
  assert.equal(await code.chat.getByText("Wrong start").count(), 0);
  assert.equal(await code.chat.locator(".notice.error").count(), 1);
  // A notice may start with a path.
  const firstLetter = (note) => globalThis.getComputedStyle(note, "::first-letter").textTransform;
  assert.equal(await code.chat.locator(".notice.error").evaluate(firstLetter), "none");
});

test("Japanese, tables, code and links are rendered", async () => {
  world.write("日本語.py", "");
  const text = [
    "です。**「重要」**な点は `stats.py:7` と os.path、https://example.com/a です。",
    "`日本語.py:1` も、文中のnotes.txtも見ます。",
    "| 関数の名前 | 説明 | 行数 |\n|:-:|---|--:|\n| 平均 | 値の合計を個数で割った結果を返します | 4 |",
    '```python\ndef mean(values):\n    return sum(values) / 2  # "half"\n```',
  ].join("\n\n");
  await world.script({ text });
  await code.say("説明して");
  await code.finish("half");
  await code.gallery("answer");
  assert.equal(await code.chat.locator("strong").innerText(), "「重要」");
  const [cell, line] = await Promise.all([
    code.chat.locator("th").first().boundingBox(),
    style(code.chat.locator("th").first(), "lineHeight"),
  ]);
  assert(cell.height < 2 * Number.parseFloat(line), "a short heading is broken into lines");
  assert.equal(await style(code.chat.locator("td").last(), "textAlign"), "right");
  assert.notEqual(
    await style(code.chat.locator(".hljs-keyword").first(), "color"),
    await style(code.chat.locator("pre code"), "color"),
  );
  assert.deepEqual(await code.chat.locator("main a").allInnerTexts(), [
    "stats.py:7",
    "https://example.com/a",
    "日本語.py:1",
    "notes.txt",
  ]);

  await code.button("Copy").click();
  await code.chat.getByRole("link", { name: "stats.py:7" }).click();
  await code.page.locator(".statusbar", { hasText: "Ln 7, Col 1" }).waitFor();
  assert.match(await code.clipboard("def mean"), /^def mean.*"half"$/s);
});

test("a streaming answer keeps the selection and both scroll positions", async () => {
  setConfig('model = "tap/model"');
  const answer = await tap.answer(() => code.say("Go on and on"));
  const more = (text, seen) => answer.write(text) && code.see(seen);
  await more(`${"A line.\n\n".repeat(40)}\`\`\`\n${"wide ".repeat(60)}\nchosen words`, "chosen words");
  const [log, block] = [code.chat.locator("main"), code.chat.locator("main pre")];
  assert((await fromEnd(log)) < 2, "the log does not follow");
  await block.evaluate((pre) => {
    pre.scrollLeft = 50;
    const text = pre.firstChild.firstChild;
    const start = text.data.indexOf("chosen");
    globalThis.getSelection().setBaseAndExtent(text, start, text, start + 6);
  });
  const top = await log.evaluate((main) => {
    main.scrollTop -= 5;
    return main.scrollTop;
  });
  await more(" and more\n```\n\nAfterwards.", "Afterwards.");
  answer.end();
  await code.finish("Afterwards.");
  assert.deepEqual(await block.evaluate((pre) => [String(globalThis.getSelection()), pre.scrollLeft]), ["chosen", 50]);
  assert.equal(await log.evaluate((main) => main.scrollTop), top);
});

test("a command's output follows, has its colours, and stays open after a failure", async () => {
  execFileSync("mkfifo", [join(world.home, "gate")]);
  await code.setMode("full");
  const command = "seq 80; printf '\\033[31m%s\\033[0m\\n' FAIL; cat ~/gate; exit 1";
  await world.script(use("shell", { command }), { text: "It failed." });
  await code.say("Run the tests");
  const output = code.chat.locator(".output");
  await output.locator(".ansi-red", { hasText: "FAIL" }).waitFor();
  assert((await fromEnd(output)) < 2, "the output does not follow");
  await fs.promises.writeFile(join(world.home, "gate"), "the last line\n");
  await code.finish("It failed.");
  assert.match(await output.innerText(), /FAIL\nthe last line/);
  assert((await fromEnd(output)) < 2, "the result does not show its end");

  await code.newSession();
  await code.say("/resume");
  await code.rows.filter({ hasText: "Run the tests" }).click();
  await output.getByText("the last line").waitFor();
});
