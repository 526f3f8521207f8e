// The left half of the replay: the maze, another task's picture, or the conversation.

const EXCHANGES_IN_VIEW = 12;
const NO_REPLY = {
  approval: "Waiting for approval.",
  answer: "Waiting for an answer to a tool.",
  failure: "The turn failed.",
};

function setUpStage() {
  if (!data.pictures.length) return position.follow(showConversation);
  const maze = isMaze();
  const draw = maze ? mazeView() : (_, picture) => content("pre", rowsOf(picture).join("\n"));
  const atStart = find("#moment input");
  find("#stage-title").textContent = maze ? "Maze" : "World";
  find("#legend").hidden = !maze;
  find("#moment").hidden = false;
  atStart.addEventListener("change", () => position.go(position.step));
  position.follow((step) => {
    const picture = steps[step][atStart.checked ? "before" : "after"];
    refill(find("#stage"), picture === null ? muted("No picture.") : draw(step, picture));
  });
}

function showConversation(current) {
  const stage = find("#stage");
  const first = Math.max(0, current - EXCHANGES_IN_VIEW / 2);
  const last = Math.min(steps.length, first + EXCHANGES_IN_VIEW) - 1;
  const go = (step) => {
    position.go(step);
    stage.focus({ preventScroll: true }); // the button that had the focus is gone
  };
  const jump = (step, text) => html("button", { class: "more", onclick: () => go(step) }, text);
  const exchanges = steps
    .slice(first, last + 1)
    .map((step, offset) =>
      html(
        "div",
        { class: "exchange", "aria-current": first + offset === current },
        html("button", { class: "link", onclick: () => go(first + offset) }, stepName(step)),
        bubbles(step),
      ),
    );
  refill(
    stage,
    first > 0 && jump(first - 1, "Earlier turns"),
    exchanges,
    last < steps.length - 1 && jump(last + 1, "Later turns"),
  );
  const chosen = exchanges[current - first];
  stage.scrollTop = chosen.offsetTop - Math.max(0, (stage.clientHeight - chosen.offsetHeight) / 2);
}

function bubbles(step) {
  const { message, briefing } = step.start;
  const speakers = { reply: "agent", notice: "notice", held: "user" };
  const replies = step.events.filter(({ type, text }) => Object.hasOwn(speakers, type) && text);
  const files = attachmentTags(step.start);
  const bubble = (speaker, text, tags) =>
    html("div", { class: `bubble ${speaker === "notice" ? "agent" : speaker}` }, html("b", {}, speaker), content("p", text), tags);
  return [
    message || files.length ? bubble("user", message, files) : briefing && bubble("task", briefing),
    replies.map(({ type, text }) => bubble(speakers[type], text)),
    !replies.length && muted(NO_REPLY[holdUp(step)] ?? "No reply."),
  ];
}
