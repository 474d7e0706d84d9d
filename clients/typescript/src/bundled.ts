/** The path of the server in this platform's npm package, or undefined if that package is not installed. */
export function bundledServer(): string | undefined {
  const program = process.platform === "win32" ? "yoi-server.exe" : "yoi-server";
  try {
    return require.resolve(`yoi-server-${process.platform}-${process.arch}/${program}`);
  } catch {
    // Also reached in a bundle that is an ES module, which has no `require`.
    return undefined;
  }
}
