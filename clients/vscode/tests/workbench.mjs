// VS Code in a browser, with the packaged extension installed, and no server on the PATH.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const userSettings = {
  "workbench.colorTheme": "Dark Modern",
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.tips.enabled": false,
  "chat.disableAIFeatures": true,
  "extensions.autoCheckUpdates": false,
  "editor.minimap.enabled": false,
  "files.autoSave": "off",
  "workbench.hover.delay": 600_000, // so that no tooltip covers a button or a picture
  "workbench.reduceMotion": "on",
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "terminal.integrated.gpuAcceleration": "off", // so that its text is in the page
};

export class Workbench {
  constructor(world) {
    this.world = world;
  }

  settings(scope, values) {
    const folder = join(this.world.home, "data", scope);
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(join(folder, "settings.json"), JSON.stringify(values));
  }

  async start(machineSettings) {
    this.settings("User", userSettings);
    this.settings("Machine", machineSettings);
    const { home, cwd } = this.world;
    const folders = this.world.env.PATH.split(delimiter).filter((folder) => !fs.existsSync(join(folder, "yoi-server")));
    const env = { ...this.world.env, PATH: folders.join(delimiter), EXTENSIONS_GALLERY: "{}" };
    const flags = ["--user-data-dir", join(home, "data"), "--extensions-dir", join(home, "extensions")];
    execFileSync("code-server", [...flags, "--install-extension", process.env.YOI_TEST_VSIX], { env });
    // As after an unpacking that loses file modes.
    const extension = fs.readdirSync(join(home, "extensions")).find((name) => name.startsWith("yoi.yoi-"));
    fs.chmodSync(join(home, "extensions", extension, "dist/yoi-server"), 0o644);
    flags.push("--bind-addr", "127.0.0.1:0", "--auth", "none");
    flags.push("--disable-telemetry", "--disable-update-check", "--disable-workspace-trust");
    this.server = spawn("code-server", flags, { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
    const url = await new Promise((resolve, reject) => {
      this.server.on("exit", () => reject(new Error("code-server did not start")));
      createInterface(this.server.stdout).on("line", (line) => {
        const found = line.match(/listening on (http:\S+)/);
        if (found) resolve(found[1]);
      });
    });
    this.browser = await chromium.launch({
      executablePath: process.env.YOI_TEST_CHROMIUM,
      args: [
        ...["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
    });
    this.page = await this.browser.newPage({ viewport: { width: 1100, height: 680 } });
    this.page.setDefaultTimeout(60_000);
    this.page.setDefaultNavigationTimeout(120_000);
    await this.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    this.chat = this.page.frameLocator("iframe.webview").frameLocator("#active-frame");
    this.input = this.chat.getByRole("textbox", { name: "Message" });
    this.dialog = this.page.locator(".monaco-dialog-box");
    this.rows = this.page.locator(".quick-input-list .monaco-list-row");
    this.box = this.page.locator(".quick-input-box input");
    await this.page.goto(`${url}?folder=${cwd}`);
    await this.page.getByRole("tab", { name: "Yoi" }).click();
    await this.loaded();
  }

  loaded() {
    return this.chat.locator(".model", { hasText: "/" }).waitFor({ timeout: 120_000 });
  }

  async stop() {
    await this.browser?.close();
    if (!this.server) return;
    process.kill(-this.server.pid, "SIGKILL");
    await once(this.server, "exit");
  }

  /** Types into the open quick pick, and takes the row that has the label. */
  async pick(label, typed = label) {
    await this.box.fill(typed);
    await this.rows.filter({ hasText: label }).first().click();
  }

  async palette(label, typed) {
    await this.page.locator(".command-center-center").click();
    await this.pick(label, typed);
  }

  command(name) {
    return this.palette(name, `>${name}`);
  }

  /** A button above the chat. */
  action(name) {
    return this.page.locator(".sidebar .title-actions").getByRole("button", { name });
  }

  async newSession() {
    await this.action("New Session").click();
    await this.chat.locator("body:has(main:empty) textarea:focus").waitFor();
    await this.input.fill("");
  }

  async reload() {
    await Promise.all([this.page.waitForEvent("load"), this.command("Developer: Reload Window")]);
    await this.loaded();
  }

  /** Ends what a failed test has left, so that the next ones can pass. */
  async recover() {
    await this.page.keyboard.press("Escape");
    const agree = this.dialog.getByRole("button", { name: "Stop and Restart" });
    await this.page.addLocatorHandler(agree, () => agree.click());
    await this.command("Yoi: Restart Server");
    await this.command("Yoi: Open Chat");
    await this.page.removeLocatorHandler(agree);
  }

  confirm(name) {
    return this.dialog.getByRole("button", { name, exact: true }).click();
  }

  /** Waits until the input has exactly this text. */
  async holds(text) {
    const frame = await (await this.input.elementHandle()).ownerFrame();
    await frame.waitForFunction((text) => globalThis.document.querySelector("textarea").value === text, text);
  }

  /** Waits until the clipboard's text has this part, and returns it. */
  clipboard(part) {
    return this.page.evaluate(async (part) => {
      const deadline = AbortSignal.timeout(60_000);
      let text = "";
      while (!text.includes(part) && !deadline.aborted) text = await navigator.clipboard.readText();
      return text;
    }, part);
  }

  async setMode(mode) {
    await this.say(`/mode ${mode}`);
    await this.button("Save as default").waitFor();
  }

  /** Takes pictures in both themes, and of the narrowest side bar. It does nothing unless pictures are wanted. */
  async gallery(name) {
    if (!process.env.YOI_TEST_SCREENSHOTS) return;
    const drag = async (from, to) => {
      await this.page.mouse.move(from, 300);
      await this.page.mouse.down();
      await this.page.mouse.move(to, 300, { steps: 4 });
      await this.page.mouse.up();
    };
    const edge = async () => this.page.locator(".part.sidebar").evaluate((bar) => bar.getBoundingClientRect().right);
    const wide = await edge();
    await drag(wide, 220);
    await this.screenshot(`${name}-narrow`);
    await drag(await edge(), 440);
    for (const theme of ["light", "dark"]) {
      await this.command("Preferences: Toggle between Light/Dark Themes");
      await this.chat.locator(`body.vscode-${theme}`).waitFor();
      await this.input.click();
      await this.screenshot(`${name}-${theme}`);
    }
    await drag(await edge(), wide);
  }

  async open(name) {
    await this.palette(name);
    await this.page.locator(".tab.active", { hasText: name }).waitFor();
    await this.editor().click();
  }

  editor(text) {
    return this.page.locator(".editor-instance > .monaco-editor .view-lines", { hasText: text });
  }

  async say(text) {
    await this.input.fill(text);
    await this.input.press("Enter");
  }

  see(text) {
    return this.chat.getByText(text).last().waitFor();
  }

  button(name) {
    return this.chat.getByRole("button", { name, exact: true });
  }

  /** Waits until a question can be allowed. */
  question(text) {
    return this.chat.locator(".asking:has(.allow:enabled)", { hasText: text }).waitFor();
  }

  async finish(text) {
    await this.see(text);
    await this.button("Send").waitFor();
  }

  async screenshot(name) {
    const folder = process.env.YOI_TEST_SCREENSHOTS;
    if (folder) await this.page.screenshot({ path: join(folder, `${name}.png`), animations: "disabled" });
  }
}
