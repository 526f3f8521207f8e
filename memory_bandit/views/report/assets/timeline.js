// One step's events, nested as they ran: workflows hold obligations, which may hold workflows.

const EVENTS_AT_FIRST = 300;

function setUpTimeline() {
  position.follow((place) => {
    const step = steps[place];
    const figures = [counted(step.calls, "model call"), counted(step.input + step.output, "token")];
    if (step.score_text !== null) figures.push(`score ${step.score_text}`);
    const ending = holdUp(step) === "failure" ? "failed" : stopReason(step) && "stopped";
    const mark = ending && tag(ending, ending === "failed" ? "bad" : "warn");
    find("#step-title").textContent = stepName(step);
    refill(find("#place"), stepName(step), mark && [" ", mark]);
    find("#step-figures").textContent = figures.join(" · ");
    showTimeline(step, EVENTS_AT_FIRST);
    find("#timeline").scrollTop = 0;
  });
}

function showTimeline(step, limit) {
  const root = refill(find("#timeline"));
  const frames = [{ body: root, obligation: null }];
  let number = steps.slice(0, steps.indexOf(step)).reduce((sum, { calls }) => sum + calls, 1);
  step.events.slice(0, limit).forEach((event, i) => {
    addEvent(event, step.events[i - 1], frames, number);
    if (event.type === "model") number += event.model_calls;
  });
  if (step.events.length <= limit) settleLater(step, frames);
  if (step.events.length > limit) {
    const text = `Show all ${grouped(step.events.length)} events`;
    root.append(
      html("button", { class: "more", onclick: () => showTimeline(step, Infinity) }, text),
    );
  } else if (!step.ofType("turn_end").length) {
    const { obligation, body } = frames.at(-1);
    (holdUp(step) ? (obligation?.element ?? body) : root).append(unfinishedLine(step));
  } else if (stopReason(step)) {
    root.append(line("run", [tag("stopped", "warn"), stopReason(step)], stopReason(step)));
  }
}

/** An obligation that was open at a question is settled in the steps after the user's yes. */
function settleLater(step, frames) {
  const open = frames.map((frame) => frame.obligation).filter(Boolean);
  for (const later of steps.slice(steps.indexOf(step) + 1)) {
    if (!later.start.confirmed || !open.length) return;
    for (const verdict of later.ofType("verdict")) {
      open.findLast((one) => one.awaits(verdict))?.settle(verdict);
    }
  }
}

function addEvent(event, before, frames, number) {
  const frame = frames.at(-1);
  const parent = frame.obligation?.element ?? frame.body;
  if (event.type === "workflow_push") {
    const heading = html("h3", {}, content("span", event.title), " ", code(event.workflow));
    const body = parent.appendChild(html("div", { class: "workflow" }, heading));
    frames.push({ body, heading, obligation: null });
  } else if (event.type === "workflow_pop") {
    if (!event.ok) frame.heading?.append(tag("unfinished", "bad"));
    frames.splice(event.depth);
  } else if (event.type === "draw") {
    const owed = event.hits > 0 && !event.skipped;
    // An entry with `every` is drawn inside the work that it interrupts.
    const [interrupted, place] = event.every ? [frame.obligation, parent] : [null, frame.body];
    frame.obligation = owed ? { ...obligationView(event), interrupted } : interrupted;
    if (owed) place.append(frame.obligation.element);
    else addMiss(event, place);
  } else {
    const isOver = event.type === "verdict" && !event.for_rule && frame.obligation?.settle(event);
    if (isOver && event.every) frame.obligation = frame.obligation.interrupted;
    filled(parent, {}, [eventLine(event, before, number)]);
  }
}

function odds({ prob, times, learning, every }) {
  const remarks = [learning && "learned", every && `every ${counted(every, "call")}`];
  const chance = `p ${rounded(prob)}${times === 1 ? "" : ` × ${times}`}`;
  return [chance, ...remarks].filter(Boolean).join(", ");
}

function obligationView(draw) {
  const verdict = tag(`${draw.hits} owed`, "warn");
  const heading = html("h4", {}, code(entryName(draw)), muted(odds(draw)), verdict);
  const element = html("div", { class: "obligation" }, heading);
  const metBy = [];
  let isOver = false;
  const awaits = (event) => !isOver && !event.for_rule && event.tool_name === draw.tool_name;
  function settle(event) {
    metBy.push(...event.by);
    const ofMet = metBy.length < draw.hits ? "warn" : "good";
    const tone = { met: ofMet, declined: "" }[event.verdict] ?? "bad";
    element.className = `obligation ${tone}`;
    verdict.className = `tag ${tone}`;
    verdict.textContent = tone ? `${metBy.length} of ${draw.hits} met` : "declined";
    verdict.title = metBy.join(", ");
    return (isOver = tone !== "warn");
  }
  return { element, settle, awaits };
}

/** Draws that owe nothing share a line with their neighbours. */
function addMiss(draw, body) {
  if (!body.lastElementChild?.matches(".misses")) {
    body.append(html("p", { class: "misses" }, html("span", { class: "label" }, "no hit")));
  }
  let remark = draw.skipped ? " hit, but skipped: its target is gone" : "";
  if (draw.holds === false) remark = ` not drawn: ${draw.when} is false`;
  body.lastElementChild.append(html("code", { title: odds(draw) }, entryName(draw), remark));
}
