// The notes: a list to filter, and the chosen one between its backlinks and its links.

const NEIGHBOURS_AT_FIRST = 6;
// How much of a bank's note the ledger has.
const SEEN = {
  written: "In a bank. This is the note as this thread wrote it.",
  read: "In a bank. This is the note as this thread read it.",
  snippet: "In a bank. This thread saw only these snippets of it.",
  title: "In a bank. This thread saw only its title.",
};

const notes = new Map(data.notes.shown.map((note) => [note.id, note]));
for (const note of notes.values()) {
  for (const { backlinks } of note.links.map((id) => notes.get(id) ?? {})) {
    if (backlinks && !backlinks.includes(note.id)) backlinks.push(note.id);
  }
}
let chosenNote = null;

const linkCount = (note) => note.links.length + note.backlinks.length;
const noteName = (note) => note.title || shortened(note.text) || note.id;
const extentTag = ({ seen }) => ["snippet", "title"].includes(seen) && tag(`${seen} only`, "warn");
const folded = (text) => text.normalize("NFKC").toLowerCase();

function setUpNotes() {
  const filter = find("#note-filter");
  const all = [...notes.values()];
  function showList() {
    const words = folded(filter.value).match(/\S+/g);
    const matches = (note) => {
      note.sought ??= folded([note.id, note.title, note.text, note.keywords].join());
      return words.every((word) => note.sought.includes(word));
    };
    const found = words ? all.filter(matches) : all;
    refill(
      find("#note-list"),
      found.length ? pagedList(found, noteRow) : muted("No note matches."),
    );
  }
  filter.addEventListener("input", showList);
  showNote(all.reduce((best, note) => (linkCount(note) >= linkCount(best) ? note : best)));
  showList();
}

function noteRow(note) {
  const attributes = { "data-note": note.id, "aria-current": note === chosenNote };
  return html(
    "button",
    { ...attributes, onclick: () => showNote(note) },
    muted(note.id.replace("memory:", "")),
    content("b", noteName(note)),
    extentTag(note),
    note.outdated_by && tag("outdated", "warn"),
    linkCount(note) > 0 && tag(counted(linkCount(note), "link"), "accent"),
  );
}

function showNote(note, neighbours = NEIGHBOURS_AT_FIRST) {
  chosenNote = note;
  const outdated = [...notes.keys()].filter((id) => notes.get(id).outdated_by === note.id);
  for (const row of document.querySelectorAll("[data-note]")) {
    row.setAttribute("aria-current", row.dataset.note === note.id);
  }
  refill(
    find("#note"),
    note.title && content("h3", note.title),
    html(
      "p",
      { class: "traits" },
      code(note.id),
      steps[note.step] && stepLink(note.step),
      extentTag(note),
      note.marks.map((mark) => tag(mark)),
      note.keywords.map((keyword) => tag(keyword, "accent")),
    ),
    note.outdated_by && html("p", {}, tag("outdated", "warn"), "by ", noteLink(note.outdated_by)),
    outdated.length > 0 && html("p", {}, "Supersedes ", outdated.map((id) => [noteLink(id), " "])),
    note.seen && html("small", {}, SEEN[note.seen]),
    content("pre", withLinks(note)),
    linkCount(note) > 0 && linkMap(note, neighbours),
  );
}

function noteButton(note, look, text, neighbours) {
  const onclick = () => {
    showNote(note, neighbours);
    find("#note").focus();
  };
  return html("button", { class: look, title: note.title, onclick }, text);
}

const noteLink = (id, text = id) =>
  notes.has(id)
    ? noteButton(notes.get(id), "link", text)
    : html("span", { title: whyAbsent(id) }, text);

function whyAbsent(id) {
  if (data.notes.deleted.includes(id)) return "Deleted by this thread";
  if (data.notes.limit_reached) return "Not on this page";
  return data.notes.unseen.includes(id) ? "Not seen by this thread" : "No such note";
}

/** In a list such as `[memory:1000, 1001]`, a bare number has the name that came before it. */
function withLinks(note) {
  let name = null;
  const ids = /((?<=\[)[^\s[\]:,]{1,200}:\d+|(?<![\w-])[\w-]{1,200}:\d+|(?<=\d[,、，] ?)\d+)/;
  return note.text.split(ids).map((part, i) => {
    if (i % 2 === 0) {
      if (!/^[,、，] ?$/.test(part)) name = null;
      return part;
    }
    name = part.includes(":") ? part.split(":")[0] : name;
    const id = part.includes(":") ? part : `${name}:${part}`;
    return notes.has(id) || note.links.includes(id) ? noteLink(id, part) : part;
  });
}

function linkMap(note, limit) {
  const node = (id) =>
    notes.has(id)
      ? noteButton(notes.get(id), "node", content("span", noteName(notes.get(id))))
      : html("span", { class: "node absent" }, `${id}: ${whyAbsent(id)}`);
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
