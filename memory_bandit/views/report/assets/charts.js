// Plots over the steps. A series is one path, so a long thread adds no elements.

const MOST_BARS_WITH_GAPS = 150;
const NARROWEST_MARK = 1 / 400; // of a plot's width

/** One unit across is a step; y runs from 0 at the top to 1. A click goes to that step. */
function plot(description, describeStep, ...marks) {
  const cursor = svg("line", { class: "cursor", y2: 1 });
  const tooltip = svg("title");
  const stepAt = ({ clientX }) => {
    const { left, width } = element.getBoundingClientRect();
    return clamp(Math.floor(((clientX - left) / width) * steps.length), 0, steps.length - 1);
  };
  const element = svg(
    "svg",
    {
      class: "plot",
      viewBox: `0 0 ${steps.length} 1`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": description,
      onclick: (event) => reveal(stepAt(event)),
      onpointermove: (event) => (tooltip.textContent = describeStep(stepAt(event))),
    },
    tooltip,
    marks,
    cursor,
  );
  position.follow((step) => cursor.setAttribute("transform", `translate(${step + 0.5})`));
  return element;
}

/** Each bar is `[step, bottom, top]`, with heights from 0 to 1. */
function bars(name, list, width = steps.length > MOST_BARS_WITH_GAPS ? 1 : 0.8) {
  const bar = ([step, bottom, top]) =>
    `M${step + (1 - width) / 2} ${1 - bottom}V${1 - top}h${width}V${1 - bottom}z`;
  return svg("path", { class: name, d: list.map(bar).join("") });
}

/** Marks that stay visible however many steps there are. */
function ticks(name, places, bottom = 0) {
  const width = Math.max(0.8, steps.length * NARROWEST_MARK);
  return bars(
    name,
    places.map((step) => [step, bottom, 1]),
    width,
  );
}

function withAxes(element, labels) {
  const axis = (name, texts) =>
    html(
      "div",
      { class: name },
      texts.map((text) => muted(text)),
    );
  const ends = [...new Set([steps[0], steps.at(-1)])].map(stepName);
  return html("div", { class: "chart" }, axis("y-axis", labels), element, axis("x-axis", ends));
}

const gridLines = () => svg("path", { class: "grid", d: [0, 0.5, 1].map(across).join("") });
const across = (y) => `M0 ${y}H${steps.length}`;

function showTokens() {
  const most = steps.reduce((high, step) => Math.max(high, step.input + step.output), 1);
  const unit = 2 * 10 ** Math.max(0, Math.floor(Math.log10(most)) - 1);
  const top = Math.ceil((most * 1.08) / unit) * unit; // with room for the marks of summaries
  const summarized = [...steps.keys()].filter((i) => steps[i].ofType("summary").some((e) => e.ok));
  const element = plot(
    `Tokens per turn; the most in one is ${grouped(most)}`,
    (i) => `${stepName(steps[i])}: ${grouped(steps[i].input)} in, ${grouped(steps[i].output)} out`,
    gridLines(),
    bars(
      "input",
      steps.map(({ input }, i) => [i, 0, input / top]),
    ),
    bars(
      "output",
      steps.map(({ input, output }, i) => [i, input / top, (input + output) / top]),
    ),
    ticks("summarized", summarized, 0.97),
  );
  find("#tokens .card").append(withAxes(element, [top, top / 2, 0].map(compact)));
}

function showLearning() {
  const learners = data.entries.filter((entry) => entry.learned_probs.length);
  find("#learning").hidden = !learners.length;
  find("#learning .multiples").append(...learners.map(learningChart));
}

function learningChart(entry) {
  const { learned_probs: probs, learning } = entry;
  const points = probs.map(([step, prob]) => `${step + 0.5} ${1 - prob}`);
  const course = `from ${rounded(probs[0][1])} to ${rounded(probs.at(-1)[1])}`;
  const probAt = (step) => (probs.findLast(([drawn]) => drawn <= step) ?? probs[0])[1];
  const { min, max, mean, sd } = learning;
  const element = plot(
    `The probability of ${entryName(entry)} went ${course}`,
    (step) => `${stepName(steps[step])}: ${rounded(probAt(step))}`,
    svg("rect", { class: "bounds", y: 1 - max, width: steps.length, height: max - min }),
    gridLines(),
    svg("path", { class: "curve", d: `M${points[0]}L${points.join("L")}` }),
  );
  return html(
    "figure",
    { class: "card padded" },
    html(
      "figcaption",
      {},
      code(entryName(entry)),
      entry.aux_prompt && muted(preview(entry.aux_prompt)),
      muted(`In ${entry.workflow}, ${course}`),
      muted(`Net reward of a hit: ${rounded(mean)} ± ${rounded(sd)}`),
    ),
    withAxes(element, ["1", "0.5", "0"]),
  );
}
