// The notes: a list to filter, and the chosen one between its backlinks and its links.

const NEIGHBOURS_AT_FIRST = 6;

const notes = new Map(data.notes.shown.map((note) => [note.id, { ...note, backlinks: [] }]));
for (const note of notes.values()) {
  for (const target of note.links) notes.get(target)?.backlinks.push(note.id);
}
let chosenNote = null;

const linkCount = (note) => note.links.length + note.backlinks.length;
const folded = (text) => text.normalize("NFKC").toLowerCase();

function setUpNotes() {
  const filter = find("#note-filter");
  const all = [...notes.values()];
  function showList() {
    const wanted = folded(filter.value.trim());
    const matches = (note) =>
      folded([note.id, note.title, note.text, note.keywords].join()).includes(wanted);
    const found = wanted ? all.filter(matches) : all;
    refill(
      find("#note-list"),
      found.length ? pagedList(found, noteRow) : muted("No note matches."),
    );
  }
  filter.addEventListener("input", showList);
  showNote(all.reduce((best, note) => (linkCount(note) > linkCount(best) ? note : best)));
  showList();
}

function noteRow(note) {
  const attributes = { "data-note": note.id, "aria-current": note === chosenNote };
  return html(
    "button",
    { ...attributes, onclick: () => showNote(note) },
    muted(note.id.replace("memory:", "")),
    content("b", note.title),
    linkCount(note) > 0 && tag(counted(linkCount(note), "link"), "accent"),
  );
}

function showNote(note, neighbours = NEIGHBOURS_AT_FIRST) {
  chosenNote = note;
  for (const row of document.querySelectorAll("[data-note]")) {
    row.setAttribute("aria-current", row.dataset.note === note.id);
  }
  const written = note.in_bank ? -1 : stepOfTurn(note.turn);
  const traits = [
    note.kind !== "note" && note.kind,
    note.in_bank && "in the bank",
    note.read_only && "read-only",
    note.expired && "expired",
  ];
  refill(
    find("#note"),
    content("h3", note.title),
    html(
      "p",
      { class: "traits" },
      code(note.id),
      written >= 0 && stepLink(written),
      traits.filter(Boolean).map((trait) => tag(trait)),
      note.keywords.map((keyword) => tag(keyword, "accent")),
    ),
    linkCount(note) > 0 && linkMap(note, neighbours),
    content("pre", note.text.split(/(memory:\d+)/).map(linkedIfNote)),
  );
}

function noteButton(note, look, text, neighbours) {
  const onclick = () => {
    showNote(note, neighbours);
    find("#note").focus();
  };
  return html("button", { class: look, title: note.title, onclick }, text);
}

const linkedIfNote = (text) => (notes.has(text) ? noteButton(notes.get(text), "link", text) : text);

function linkMap(note, limit) {
  const node = (id) =>
    notes.has(id)
      ? noteButton(notes.get(id), "node", content("span", notes.get(id).title || id))
      : html("span", { class: "node absent" }, `${id}, not here`);
  const side = (ids) => {
    const rest = ids.length - limit;
    const nodes = ids.slice(0, limit).map(node);
    return rest > 0 ? [...nodes, noteButton(note, "node absent", `${rest} more`, Infinity)] : nodes;
  };
  const column = (name, nodes) => html("div", { role: "group", "aria-label": name }, nodes);
  const [sources, targets] = [side(note.backlinks), side(note.links)];
  return html(
    "div",
    { class: "link-map" },
    html("small", {}, "Linked from"),
    html("small", {}, "Links to"),
    column("Linked from", sources),
    wires(sources.length, 0, Math.max(sources.length, targets.length)),
    html("span", { class: "node centre" }, note.id),
    wires(targets.length, 1, Math.max(sources.length, targets.length)),
    column("Links to", targets),
  );
}

/** Curves from `count` centred nodes on the left (0) or right (1) edge to the opposite middle. */
function wires(count, edge, rows) {
  const curves = Array.from({ length: count }, (_, row) => {
    const y = (rows - count) / 2 + row + 0.5;
    return `M${edge} ${y}C.5 ${y} .5 ${rows / 2} ${1 - edge} ${rows / 2}`;
  });
  const attributes = { viewBox: `0 0 1 ${rows}`, preserveAspectRatio: "none", "aria-hidden": true };
  return html(
    "div",
    { class: "wires" },
    svg("svg", attributes, svg("path", { d: curves.join("") })),
  );
}
