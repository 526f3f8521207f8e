// What both pages share. Text only ever becomes a text node.

export const find = (selector) => document.querySelector(selector);

export function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

/** Post a turn, and pass on the answer so far as it streams. */
export async function post(path, headers, body, onText = () => {}) {
  find("#error").textContent = "";
  const response = await fetch(path, {
    method: "POST",
    headers: { ...headers, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  if (!response.ok) return void (find("#error").textContent = (await response.json()).detail);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let [text, rest] = ["", ""];
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const item of lines.map((line) => JSON.parse(line))) {
      if (item.type === "error") find("#error").textContent = item.message;
      else onText((text = item.type === "text" ? text + item.delta : ""));
    }
  }
}

/** Ask for `path` every two seconds, and show it when it has changed. Returns a way to ask now. */
export function watch(path, headers, show, isPaused = () => false) {
  let last;
  async function refresh() {
    if (isPaused()) return;
    const response = await fetch(path, { headers: headers() });
    const text = await response.text();
    if (!response.ok) find("#error").textContent = JSON.parse(text).detail;
    else if (text !== last && !isPaused()) show(JSON.parse((last = text)));
  }
  setInterval(refresh, 2000);
  return () => ((last = null), refresh());
}
