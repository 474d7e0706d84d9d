// A new user's first minute with the npm packages: a sign-in through the browser, a model, a budget and an answer.
import { connect } from "yoi-client";

async function ask(client) {
  try {
    const session = await client.createSession();
    return (await session.send("Hello").result).text;
  } catch (error) {
    return error.kind ?? error;
  }
}

const client = await connect();
await client.setConfig({ model: "chatgpt/model", "budget.daily_usd": 5 });
console.log(await ask(client));
// The fake's page agrees at once, and redirects to the server.
const { status } = await client.login("chatgpt", { openUrl: async (url) => (await fetch(url)).text() });
console.log(status);
await client.close();

const restarted = await connect();
console.log((await restarted.getConfig()).values["budget.daily_usd"]);
console.log(await ask(restarted));
await restarted.close();
