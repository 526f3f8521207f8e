// Builds elements. Strings only ever become text nodes or attribute values.

const PAGE_SIZE = 50;
const find = (selector) => document.querySelector(selector);
const grouped = new Intl.NumberFormat("en").format;
const rounded = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;
const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Children may be nested lists; `false`, `null` and empty strings are left out. */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

function html(name, attributes = {}, ...children) {
  return filled(document.createElement(name), attributes, children);
}

function svg(name, attributes = {}, ...children) {
  return filled(
    document.createElementNS(find(".sprites").namespaceURI, name),
    attributes,
    children,
  );
}

function refill(element, ...children) {
  element.replaceChildren();
  return filled(element, {}, children);
}

const tag = (text, tone = "") => html("span", { class: `tag ${tone}` }, text);
const muted = (...children) => html("span", { class: "muted" }, children);
const code = (text) => html("code", {}, text);

/** Text from a user, a model or a tool. Its language picks the right forms of kanji. */
const content = (name, ...children) => html(name, { lang: data.header.lang }, children);

/** A list that builds its items a page at a time. */
function pagedList(items, build) {
  const list = html("ul", { class: "rows" });
  const more = html("button", { class: "more", onclick: addPage });
  function addPage() {
    const shown = list.children.length;
    list.append(
      ...items.slice(shown, shown + PAGE_SIZE).map((item) => html("li", {}, build(item))),
    );
    more.textContent = `Show more (${grouped(items.length - list.children.length)} left)`;
    more.hidden = list.children.length === items.length;
  }
  addPage();
  return [list, more];
}
