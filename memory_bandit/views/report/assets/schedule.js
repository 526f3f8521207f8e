// The table of entries, and the edits that the model made to the schedule.

const COUNTS = ["draws", "hits", "met", "given_up", "model_calls", "tokens"];
const LINKS_AT_FIRST = 5;

function showEntries() {
  const pushes = data.events.filter((event) => event.type === "workflow_push");
  const titles = new Map(pushes.map((event) => [event.workflow, event.title]));
  const byWorkflow = Map.groupBy(data.entries, (entry) => entry.workflow);
  const draws = (entries) => entries.reduce((sum, entry) => sum + entry.draws, 0);
  const busiestFirst = [...byWorkflow].sort(([, a], [, b]) => draws(b) - draws(a));
  for (const [workflow, entries] of busiestFirst) {
    const name = [content("span", titles.get(workflow)), " ", code(workflow)];
    const heading = html("th", { scope: "rowgroup", colspan: COUNTS.length + 3 }, name);
    find("#schedule table").append(
      html("tbody", {}, html("tr", {}, heading), entries.map(entryRow)),
    );
  }
}

function entryRow(entry) {
  const name = entryName(entry);
  const toneOf = (field) => (!entry[field] ? "muted" : field === "given_up" ? "alarming" : "");
  const times = entry.times !== 1 && ` × ${entry.times}`;
  const cell = (field) =>
    html(
      "td",
      { class: toneOf(field), "data-label": field.replace("_", " ") },
      grouped(entry[field]),
    );
  const strip = plot(
    `${name} was owed ${counted(entry.owed_in.length, "time")}`,
    (step) => stepName(steps[step]),
    ticks("owed", entry.owed_in),
    ticks("given-up", entry.given_up_in),
  );
  return html(
    "tr",
    {},
    html(
      "th",
      { scope: "row" },
      code(name),
      entry.learning && tag("learns", "accent"),
      entry.skipped > 0 && tag(`${grouped(entry.skipped)} skipped`, "warn"),
      entry.every && tag(`every ${counted(entry.every, "call")}`),
      entry.when && tag(`when ${entry.when}`),
      entry.aux_prompt && html("small", {}, preview(entry.aux_prompt)),
      stepLinks("Given up", entry.given_up_in),
      stepLinks(`${counted(entry.stopped, "stop")} by rules while it was owed`, entry.stopped_in),
    ),
    html("td", { "data-label": "prob" }, rounded(entry.prob), times),
    COUNTS.map(cell),
    html("td", { class: "strip" }, strip),
  );
}

function stepLinks(label, places) {
  const distinct = [...new Set(places)];
  const element = html("small", { class: "steps" });
  function show(limit) {
    const rest = distinct.length - limit;
    const more = html("button", { class: "link", onclick: () => show(Infinity) }, `${rest} more`);
    return refill(element, `${label}:`, distinct.slice(0, limit).map(stepLink), rest > 0 && more);
  }
  return distinct.length > 0 && show(LINKS_AT_FIRST);
}

function showEdits() {
  const edits = steps.flatMap((step, place) =>
    step.ofType("schedule").map((edit) => [place, edit]),
  );
  const row = ([place, edit]) => [stepLink(place), html("span", {}, scheduleChange(edit))];
  refill(
    find("#edits .card"),
    edits.length ? pagedList(edits, row) : muted("The schedule was not edited."),
  );
}
