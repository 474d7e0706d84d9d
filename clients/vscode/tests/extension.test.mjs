// One window serves all the tests, which run in this order. Each can also run alone.
import "./server.mjs";
import "./approvals.mjs";
import "./undo.mjs";
import "./input.mjs";
import "./display.mjs";
import "./agents.mjs";
import "./sessions.mjs";
import "./account.mjs";
