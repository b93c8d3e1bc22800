// Asks for an item, shows its editor, and sends the answer.
import { EDITORS } from "./editors.js";

const settings = JSON.parse(document.getElementById("settings").textContent);
const [form, root, status, problem, progress, ending] =
  ["work", "editor", "status", "problem", "progress", "ending"].map((id) => document.getElementById(id));
let editor = null, lease = null, busy = false;

const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

// Tries until the server has replied. That is safe: a repeated answer is stored once.
async function post(route, body) {
  const headers = { Accept: "application/json", "X-CSRFToken": form.elements.csrfmiddlewaretoken.value };
  for (;;) {
    try {
      const reply = await fetch(route, { method: "POST", headers, body: JSON.stringify(body) });
      if (reply.status < 500) {
        status.textContent = "";
        return { http: reply.status, ...(await reply.json()) };
      }
    } catch { /* tried again below */ }
    status.textContent = "The server cannot be reached. Keep this page open: it will try again.";
    await pause(2);
  }
}

function complain(errors = []) {
  problem.hidden = errors.length === 0;
  problem.textContent = errors.join(" ");
}

async function next() {
  editor = null;
  let reply;
  while ((reply = await post("next/", {})).status === "wait") {
    form.hidden = true;
    status.textContent = "Others have the remaining items just now. This page goes on by itself when one is free.";
    await pause(3);
  }
  form.hidden = reply.status !== "item";
  if (reply.errors) return complain(reply.errors);
  progress.textContent = reply.goal ? `${reply.done} of ${reply.goal} done` : `${reply.done} done`;
  if (reply.status === "finished") return finish(reply);
  lease = reply.lease;
  root.replaceChildren();
  editor = new EDITORS[settings.kind](root, reply, settings.choices);
}

function finish(reply) {
  ending.hidden = false;
  document.getElementById("code").textContent = reply.code ? `Your completion code is ${reply.code}.` : "";
  Object.assign(document.getElementById("exit"), { href: reply.exit || "", hidden: !reply.exit });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (busy || !editor) return;
  busy = true;
  const reply = await post("answer/", { lease, ...editor.answer() });
  complain(reply.errors);
  if (reply.http < 300 || reply.http === 409) await next();
  busy = false;
});

document.addEventListener("keydown", (event) => {
  if (!editor || busy || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && event.target.matches("body, .token, .document, #editor [aria-pressed=true]")) {
    event.preventDefault();
    if (!event.repeat) form.requestSubmit();
  } else if (editor.key(event)) event.preventDefault();
});

// The clock of an item starts only when the instructions have been read.
const start = document.getElementById("start");
start.addEventListener("click", () => {
  sessionStorage.setItem(location.pathname, "started");
  start.hidden = true;
  document.getElementById("instructions").open = false;
  next();
});
if (sessionStorage.getItem(location.pathname)) start.click();
else start.focus({ preventScroll: true });
