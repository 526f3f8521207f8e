// One line of the timeline for each kind of event. A line opens to show the whole text.

const MAP_LINE = /^[■□▼◎△ＳＧ？]+$/gm; // it means nothing once the lines are joined
const RUNG_TONES = { instruction: "", reminder: "warn", forced: "bad", json: "bad" };

const lineParts = (label, summary) => [
  html("span", { class: "label" }, label),
  html("span", { class: "gist" }, summary),
];

/** Each of `wholes` is a text, a record or a function. They are built when the line is first opened. */
function line(label, summary, ...wholes) {
  const built = (whole) => (typeof whole === "function" ? whole() : fields(whole));
  const parts = lineParts(label, summary);
  const shown = wholes.filter((whole) => (isRecord(whole) ? Object.keys(whole).length : whole));
  if (!shown.length) return html("div", { class: "line" }, parts);
  const details = html("details", {}, html("summary", { class: "line" }, parts));
  details.addEventListener("toggle", () => details.append(...shown.map(built)), { once: true });
  return details;
}

const textLine = (label, text, tags = []) =>
  (text || tags.length > 0) && line(label, [tags, text && preview(text)], text);

function scheduleChange({ change, workflow, bandit, title, by, was }) {
  const what = bandit
    ? [code(entryName(bandit)), muted(` ${odds(bandit)} in ${workflow}`)]
    : [code(workflow), " ", content("span", title)];
  return [tag(by ? `${change} by the ${by}` : change, "accent"), what, was && muted(`, was ${was}`)];
}

/** Whether the line before has shown the call, as one that was stopped or refused. */
function followsItsStop(call, before) {
  if (before?.name !== call.name || before.shadow) return false;
  return before.type === "rule" || before.decision === "refuse";
}

function unsuccessfulTag(call, before) {
  if (call.waited && call.thread) return tag("left unfinished", "warn");
  if (call.outcome === "unknown") return tag("may have run", "warn");
  const stopped = call.outcome === "stopped" || followsItsStop(call, before);
  if (!stopped) return tag("failed", "bad");
  return [tag("not run", "warn"), call.waited && muted("It had waited for a person. ")];
}

const inWords = (call) =>
  call.description ? preview(call.description) : code(callText(call.name, call.args));

/** What a model call was sent. Each request holds only what is new since the one before. */
function requestView(number) {
  const part = (place) => data.request_parts[place];
  const view = html("details", { class: "request" }, html("summary", {}, `Request ${number}`));
  function fill() {
    const messages = data.requests
      .slice(0, number)
      .reduce((before, one) => (one ? [...before.slice(0, one.kept), ...one.added] : []), []);
    const rest = Object.entries(data.requests[number - 1].rest);
    const shown = ({ role, content, files = [], tool_calls = [] }) => {
      const calls = tool_calls.map(({ name, args }) => `${name}(${pairs(args)})`);
      return { [role]: [...files, content, ...calls].filter(Boolean).join("\n") };
    };
    view.append(
      ...messages.map(part).map(shown).map(fields),
      ...rest.map(([key, place]) => fields({ [key]: JSON.stringify(part(place), null, 1) })),
    );
  }
  view.addEventListener("toggle", fill, { once: true });
  return view;
}

function perceived({ noticed, retrieved, new_places, reflect }) {
  const parts = [
    noticed.length > 0 && `noticed ${noticed.join(", ")}`,
    retrieved.length > 0 && `recalled ${retrieved.join(", ")}`,
    new_places > 0 && counted(new_places, "new place"),
    reflect && "time to reflect",
  ];
  const titled = (id) => (notes.has(id) ? `${id} ${noteName(notes.get(id))}` : id);
  const whole = [...noticed, ...retrieved].map(titled).join("\n");
  return line("perceived", parts.filter(Boolean).join("; "), whole);
}

const LINES = {
  turn_start: (e) => [
    e.briefing && line("briefing", preview(e.briefing.replace(MAP_LINE, "")), e.briefing),
    textLine("user", e.message, attachmentTags(e)),
  ],
  instruction: (e) =>
    line("told", [tag(e.rung, RUNG_TONES[e.rung]), muted(e.owed.join("; "))], e.text),
  model: (e, _, number) =>
    line(
      "model",
      [
        e.purpose !== "act" && tag(e.purpose),
        e.problem && tag(e.problem, "bad"),
        e.model_calls > 1 && tag(`${e.model_calls} attempts`, "warn"),
        e.cached_tokens > 0 && tag(`${grouped(e.cached_tokens)} cached`),
        muted(`${grouped(e.input_tokens)} in, ${grouped(e.output_tokens)} out `),
        preview(e.detail ?? e.text),
      ],
      e.detail ?? e.text,
      data.requests[number - 1] && (() => requestView(number)),
    ),
  approval: (e) =>
    line(
      "approval",
      [
        tag(e.decision + (e.by === "staff" ? " by staff" : ""), e.decision === "refuse" ? "bad" : "good"),
        e.decision === "edit" ? code(callText(e.name, e.args)) : inWords(e),
        e.reason && muted(": ", preview(e.reason)),
      ],
      e.args,
      e.reason,
      e.decision === "edit" && e.asked && { "the model had asked for": e.asked },
    ),
  rule: (e) =>
    line(
      "rule",
      [
        e.shadow ? tag("would stop", "warn") : tag("stopped", "bad"),
        e.rules && tag(e.rules.join("; ")),
        e.name === "reply" ? "the reply" : code(callText(e.name, e.args)),
        muted(": ", preview(e.reasons.join(" "))),
      ],
      e.reasons.join("\n"),
      e.name === "reply" ? { [e.shadow ? "text" : "not delivered"]: e.args.text } : e.args,
    ),
  tool: (e, before) => [
    line(
      ["harness", "author"].includes(e.by) ? e.by : "call",
      [
        !e.ok && unsuccessfulTag(e, before),
        (e.beside || e.overlapped) && tag("side by side"),
        attachmentTags(e),
        followsItsStop(e, before) ? code(e.name) : inWords(e),
        muted(" → ", preview(e.result)),
      ],
      e.args,
      e.result,
    ),
    children.has(e.thread) && childLine(children.get(e.thread)),
  ],
  stopped_answer: (e) => textLine("reply", e.text, [tag("cut off", "warn")]),
  custom: (e) => line("node", [code(e.name)], e.data),
  tell: (e) => textLine("node", e.text, [code(e.name)]),
  stop: (e) => textLine("node", e.reason, [code(e.name), tag("stopped the run", "warn")]),
  schedule: (e) => line("schedule", scheduleChange(e), e.bandit),
  // What was met shows in the heading of its obligation, unless a rule made it owed.
  verdict: (e) => {
    const owed = e.for_rule && [code(e.tool_name), " was owed for a rule. "];
    if (e.verdict !== "met") {
      const verdict = e.verdict === "declined" ? tag("declined") : tag(`gave up ${e.count}`, "bad");
      return line("verdict", [verdict, owed, e.reason], e.reason);
    }
    const forced = e.forced && [tag("forced", "warn"), "The model was left no other choice."];
    return (owed || forced) && line("verdict", [owed && tag("met", "good"), owed, forced]);
  },
  failure: (e) => line("model", [tag("failed", "bad"), preview(e.reason)], e.reason),
  withheld: () => line("user", [tag("withheld", "warn"), "No check let the message through."]),
  set_aside: (e) => line("set aside", [tag(`text ${e.id}`), preview(e.text)], e.text),
  reply: (e) => textLine("reply", e.text),
  notice: (e) => textLine("notice", e.text),
  held: (e) => textLine("user", e.text, [tag("held", "accent"), attachmentTags(e)]),
  perception: perceived,
  summary: (e) =>
    line(
      "summary",
      e.ok
        ? `History went from ${grouped(e.tokens_before)} to ${grouped(e.tokens_after)} tokens.`
        : [tag("failed", "warn"), "The history is kept."],
    ),
  turn_end: (e) => e.missed && line("turn", [tag("missed", "bad"), e.missed], e.missed),
};

/** For a `model` event, `number` is that of its first model call. */
function eventLine(event, before, number) {
  if (Object.hasOwn(LINES, event.type)) return LINES[event.type](event, before, number);
  const { type, ...rest } = event;
  return line(type, muted(preview(JSON.stringify(rest))), rest);
}

/** The last line of a step that has no end. */
function unfinishedLine(step) {
  switch (holdUp(step)) {
    case "approval": {
      const call = inWords({ ...approval, name: approval.tool });
      return line("approval", [tag("waiting", "accent"), call], approval.args);
    }
    case "answer":
      return line("call", [tag("waiting", "accent"), "A tool has asked a question."], interrupt);
    case "failure":
      return line("turn", [tag("failed", "bad"), preview(data.header.reason)], data.header.reason);
    default:
      return line("turn", [tag("did not end", "warn"), stopReason(step)], stopReason(step));
  }
}

/** The header says it too, but may be scrolled away. */
const stopReason = (step) =>
  step === steps.at(-1) && data.header.status === "stopped" && data.header.reason;
