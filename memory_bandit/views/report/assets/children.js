// The threads that calls of other agents began. Each opens to show what its agent did.

const children = new Map(data.children.shown.map((child) => [child.thread, child]));
const CHILD_TONES = { done: "good", failed: "bad", stopped: "warn", waiting: "accent" };

function childLine(child) {
  const { model_calls, input_tokens, output_tokens } = child.usage;
  const spent = [counted(model_calls, "model call"), counted(input_tokens + output_tokens, "token")];
  const summary = [
    tag(child.status, CHILD_TONES[child.status] ?? "warn"),
    code(child.thread),
    muted(" ", [...spent, child.cost_text].filter(Boolean).join(" · ")),
  ];
  const details = html("details", { class: "child" }, html("summary", { class: "line" }, lineParts("child", summary)));
  const lines = () => child.events.map((event, i) => eventLine(event, child.events[i - 1]));
  details.addEventListener("toggle", () => details.append(html("div", {}, lines())), { once: true });
  return details;
}

function showChildren() {
  refill(find("#children .card"), pagedList([...children.values()], childLine));
}
