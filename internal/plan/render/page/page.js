"use strict";
const byId = id => document.getElementById(id);
const plan = JSON.parse(byId("plan").textContent);
const rows = plan.rows ?? [];
const rootModule = "(root)";

// element takes strings as text, so nothing from a plan is ever read as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function button(label, onClick) {
  const node = element("button", "", label);
  node.addEventListener("click", onClick);
  return node;
}

function showDiff(pre, text) {
  const looks = { "+": "added", "-": "removed", "!": "updated", "#": "comment" };
  pre.replaceChildren();
  for (const line of text.trimEnd().split("\n")) {
    const sign = line.trimStart().startsWith("# (") ? "#" : line[0];
    pre.append(element("span", looks[sign] ?? "", line.replace(/^!/, "~") + "\n"));
  }
}

// chain lists causes, and leaves it to a button to go on where it is long or has been before.
function chain(places, depth, seen) {
  const deepest = 8, list = element("ul", "");
  for (const place of places) {
    const cause = plan.causes[place], item = element("li", "", cause.text);
    if (cause.place) item.append(element("span", "place", cause.place));
    if (cause.causes && (depth === deepest || seen.has(place))) {
      const more = button("Go on", () => {
        const rest = chain(cause.causes, 1, new Set());
        rest.tabIndex = -1;
        more.replaceWith(rest);
        rest.focus();
      });
      item.append(" ", more);
    } else if (cause.causes) {
      seen.add(place);
      item.append(chain(cause.causes, depth + 1, seen));
    }
    list.append(item);
  }
  return list;
}

function bodyOf(row) {
  const body = element("div", "body");
  if (row.why) body.append(element("h3", "", "Why"), chain(row.why, 1, new Set()));
  if (!row.diff) return body;
  const pre = element("pre", "");
  pre.tabIndex = 0;
  showDiff(pre, row.diff);
  body.append(pre);
  if (row.whole) {
    let whole = false;
    const toggle = button("Show unchanged too", () => {
      whole = !whole;
      showDiff(pre, whole ? row.whole : row.diff);
      toggle.textContent = whole ? "Show only changes" : "Show unchanged too";
    });
    body.append(toggle);
  }
  return body;
}

function addRow(row) {
  const summary = element("summary", "",
    element("span", "action " + row.action, row.action), " ", element("code", "", row.address), " ", element("span", "verb", row.verb));
  if (row.fromDrift) summary.append(" ", element("span", "tag", "from drift"));
  row.module ||= rootModule;
  row.element = element("details", "", summary);
  row.element.addEventListener("toggle", () => row.element.append(bodyOf(row)), { once: true });
  byId(row.section).append(row.element);
}

function fillChoices(name) {
  const counts = new Map();
  for (const row of rows) {
    if (row[name]) counts.set(row[name], (counts.get(row[name]) ?? 0) + 1);
  }
  for (const value of [...counts.keys()].sort()) byId(name).append(new Option(`${value} (${counts.get(value)})`, value));
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const action = byId("action").value, module = byId("module").value, type = byId("type").value;
  const counts = new Map();
  let total = 0;
  for (const row of rows) {
    const matches = (!action || row.action === action) && (!type || row.type === type) &&
      (!module || row.module === module || row.module.startsWith(module + ".")) &&
      words.every(word => (row.text ??= `${row.address} ${row.verb} ${row.diff ?? ""}`.toLowerCase()).includes(word));
    if (row.element.hidden === matches) row.element.hidden = !matches;
    if (matches) {
      total++;
      counts.set(row.section, (counts.get(row.section) ?? 0) + 1);
    }
  }
  for (const section of document.querySelectorAll("section")) {
    section.hidden = !counts.has(section.id);
    section.querySelector("h2 span").textContent = counts.get(section.id) ?? "";
  }
  byId("shown").textContent = rows.length > 0 ? `Showing ${total} of ${rows.length}` : "";
}

function step(by) {
  const visible = [...document.querySelectorAll("details:not([hidden])")];
  const at = visible.indexOf(document.activeElement.closest("details"));
  visible[at < 0 ? 0 : at + by]?.firstChild.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const typing = event.target.matches("input, select");
  if (event.key === "Escape") {
    for (const id of ["search", "action", "module", "type"]) byId(id).value = "";
    filter();
  } else if (event.key === "Enter" && event.target.id === "search" || !typing && event.key === "j") {
    step(1);
  } else if (!typing && event.key === "k") {
    step(-1);
  } else if (!typing && event.key === "/") {
    byId("search").focus();
  } else {
    return;
  }
  event.preventDefault();
}

document.title = byId("headline").textContent = plan.headline;
for (const note of plan.notes ?? []) byId("notes").append(element("p", "", note));
rows.forEach(addRow);
["action", "module", "type"].forEach(fillChoices);
document.querySelector(".tools").addEventListener("input", filter);
document.addEventListener("keydown", onKey);
filter();
// A few losses are shown at once. Many would hide the list of them.
const losses = rows.filter(row => row.section === "destroyed");
if (losses.length <= 3) losses.forEach(row => row.element.open = true);
