// One line of the timeline for each kind of event. A line opens to show the whole text.

const PREVIEW_LENGTH = 200;
const RUNG_TONES = { instruction: "", reminder: "warn", forced: "bad", json: "bad" };

const indented = (value) => JSON.stringify(value, null, 2);
const preview = (text) => content("span", text.slice(0, PREVIEW_LENGTH));

function callText(name, args) {
  if (args === null || typeof args !== "object") return `${name}(${args})`;
  const written = Object.entries(args).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  return `${name}(${written.join(", ").slice(0, PREVIEW_LENGTH)})`;
}

function line(label, summary, ...texts) {
  const parts = [html("span", { class: "label" }, label), html("span", { class: "gist" }, summary)];
  if (!texts.some(Boolean)) return html("div", { class: "line" }, parts);
  const details = html("details", {}, html("summary", { class: "line" }, parts));
  const open = () => details.append(...texts.filter(Boolean).map((text) => content("pre", text)));
  details.addEventListener("toggle", open, { once: true });
  return details;
}

const textLine = (label, text) => text && line(label, preview(text), text);

function scheduleChange({ change, workflow, bandit, title, by }) {
  const what = bandit
    ? [code(entryName(bandit)), muted(` ${odds(bandit)} in ${workflow}`)]
    : [code(workflow), " ", content("span", title)];
  return [tag(by ? `${change} by the ${by}` : change, "accent"), what];
}

const LINES = {
  turn_start: (e) => [textLine("briefing", e.briefing), textLine("user", e.message)],
  instruction: (e) =>
    line("told", [tag(e.rung, RUNG_TONES[e.rung]), muted(e.owed.join("; "))], e.text),
  model: (e) =>
    line(
      e.purpose === "act" ? "model" : `model, ${e.purpose}`,
      [
        e.problem && tag(e.problem, "bad"),
        e.model_calls > 1 && tag(`${e.model_calls} attempts`, "warn"),
        e.cached_tokens > 0 && tag(`${grouped(e.cached_tokens)} cached`),
        muted(`${grouped(e.input_tokens)} in, ${grouped(e.output_tokens)} out `),
        preview(e.detail ?? e.text),
      ],
      e.detail ?? e.text,
    ),
  approval: (e) =>
    line(
      "approval",
      [tag(e.decision, e.decision === "refuse" ? "bad" : "good"), code(callText(e.name, e.args))],
      indented(e.args),
      e.decision === "edit" && e.asked && `The model had asked for:\n${indented(e.asked)}`,
    ),
  rule: (e) =>
    line(
      "rule",
      [
        tag("stopped", "bad"),
        code(e.name === "reply" ? "the reply" : callText(e.name, e.args)),
        muted(" ", preview(e.reasons.join(" "))),
      ],
      e.reasons.join("\n"),
      e.name === "reply" ? e.args.text : indented(e.args),
    ),
  tool: (e) =>
    line(
      e.by === "harness" ? "harness" : "call",
      [
        !e.ok && tag("failed", "bad"),
        code(callText(e.name, e.args)),
        muted(" → ", preview(e.result)),
      ],
      indented(e.args),
      e.result,
    ),
  schedule: (e) => line("schedule", scheduleChange(e), e.bandit && indented(e.bandit)),
  // What was met shows in the heading of its obligation.
  verdict: (e) =>
    e.verdict === "met"
      ? e.forced && line("verdict", [tag("forced", "warn"), "The model was left no other choice."])
      : line("verdict", [tag(`gave up ${e.count}`, "bad"), e.reason], e.reason),
  set_aside: (e) => line("set aside", [tag(`text ${e.id}`), preview(e.text)], e.text),
  reply: (e) => textLine("reply", e.text),
  perception: (e) =>
    line("perceived", `${e.noticed.join(", ") || "No event"}; ${e.new_places} new places.`),
  summary: (e) =>
    line(
      "summary",
      e.ok
        ? `History went from ${grouped(e.tokens_before)} to ${grouped(e.tokens_after)} tokens.`
        : [tag("failed", "warn"), "The history is kept."],
    ),
  turn_end: (e) => e.missed && line("turn", [tag("missed", "bad"), e.missed], e.missed),
};

function eventLine(event) {
  if (Object.hasOwn(LINES, event.type)) return LINES[event.type](event);
  const { type, ...fields } = event;
  return line(type, muted(preview(JSON.stringify(fields))), indented(fields));
}
