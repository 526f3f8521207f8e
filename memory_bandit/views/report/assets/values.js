// Arguments and attachments as a person reads them: text keeps its lines, and has no escapes.

const PREVIEW_LENGTH = 200;

const shortened = (text) =>
  text.length > PREVIEW_LENGTH ? `${text.slice(0, PREVIEW_LENGTH).toWellFormed()}…` : text;
const preview = (text) => content("span", shortened(text));
const isRecord = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

function inline(value) {
  if (typeof value === "string") return `"${value.replace(/\s+/g, " ")}"`;
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  return isRecord(value) ? `{${pairs(value)}}` : String(value);
}

const pairs = (record) =>
  Object.entries(record)
    .map(([key, value]) => `${key}=${inline(value)}`)
    .join(", ");

const callText = (name, args) => `${name}(${shortened(isRecord(args) ? pairs(args) : `${args}`)})`;

/** A record as a list of names and values. */
function fields(value) {
  if (!isRecord(value)) return content("pre", typeof value === "string" ? value : inline(value));
  const rows = Object.entries(value).map(([key, item]) => [
    html("dt", {}, key),
    html("dd", {}, fields(item)),
  ]);
  return rows.length > 0 && html("dl", { class: "fields" }, rows);
}

const fileSize = (bytes) =>
  bytes < 1000 ? counted(bytes, "byte") : `${grouped(Math.round(bytes / 1000))} kB`;

/** The ledger names a file and does not hold it, so neither does the page. */
function attachmentTags({ attachments = [] }) {
  return attachments.map(({ name, url, mime_type, size }) => {
    const about = [name || url, mime_type, size > 0 && fileSize(size)].filter(Boolean);
    return tag(`attached: ${shortened(about.join(", "))}`, "accent");
  });
}
