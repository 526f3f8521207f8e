// The report's contents, and the step that the reader is at. A step is one round.

const data = JSON.parse(find("#data").textContent);
const { approval, interrupt } = data.header;

const steps = data.rounds.map((round) => {
  const events = round.events.map((place) => data.events[place]);
  const ofType = (type) => events.filter((event) => event.type === type);
  const spent = (field) => ofType("model").reduce((sum, event) => sum + event[field], 0);
  return {
    ...round,
    events,
    ofType,
    start: ofType("turn_start")[0] ?? {},
    after: round.after ?? round.before,
    calls: spent("model_calls"),
    input: spent("input_tokens"),
    output: spent("output_tokens"),
  };
});

const rowsOf = (picture) => data.pictures[picture].map((place) => data.rows[place]);

function plainName({ turn, counts }) {
  if (counts) return `Turn ${turn}`;
  return turn === 0 ? "Before turn 1" : `After turn ${turn}`;
}

// Several exchanges may follow one turn. Each needs a name and an address of its own.
for (const [name, namesakes] of Map.groupBy(steps, plainName)) {
  namesakes.forEach((step, place) => {
    step.name = namesakes.length > 1 ? `${name} (${place + 1} of ${namesakes.length})` : name;
    step.address = name.toLowerCase().replaceAll(" ", "-") + (place ? `-${place + 1}` : "");
  });
}

const stepName = (step) => step.name;

/** Why the last step has no end, if the header knows. */
function holdUp(step) {
  if (step !== steps.at(-1) || step.ofType("turn_end").length) return null;
  if (approval) return "approval";
  if (data.header.status === "failed") return "failure";
  return data.header.status === "waiting" ? "answer" : null;
}

function entryName({ tool_name, arg, args }) {
  if (args) return callText(tool_name, args);
  return tool_name.replaceAll(" OR ", " or ") + (arg ? `(${arg})` : "");
}

const position = {
  step: 0,
  followers: [],
  follow(show) {
    this.followers.push(show);
  },
  go(step) {
    this.step = clamp(step, 0, steps.length - 1);
    for (const show of this.followers) show(this.step);
  },
};

/** Go to a step from further down the page. */
function reveal(step) {
  position.go(step);
  find("#slider").focus({ preventScroll: true });
  find("#replay").scrollIntoView();
}

function stepLink(step) {
  return html("button", { class: "link", onclick: () => reveal(step) }, stepName(steps[step]));
}
