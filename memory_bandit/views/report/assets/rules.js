// The table of rules.

function showRules() {
  find("#rules").hidden = !data.rules.length;
  find("#rules table").append(html("tbody", {}, data.rules.map(ruleRow)));
}

function ruleRow(rule) {
  const cell = (label, places) =>
    html("td", { class: places.length ? "" : "muted", "data-label": label }, grouped(places.length));
  return html(
    "tr",
    {},
    html(
      "th",
      { scope: "row" },
      content("b", rule.name),
      " ",
      code(rule.tool),
      rule.shadow && tag("shadow"),
      rule.reason && content("small", preview(rule.reason)),
      stepLinks("Stopped", rule.stopped_in),
      stepLinks("Asked the user", rule.asked_in),
      stepLinks("Would have stopped", rule.shadowed_in),
    ),
    cell("stopped", rule.stopped_in),
    cell("asked", rule.asked_in),
    cell("would have stopped", rule.shadowed_in),
  );
}
