"use strict";
// Everything from a trace reaches the page through text nodes, never as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child !== null && child !== false));
  return node;
}
const el = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const unique = (values) => [...new Set(values)];
const spaced = (name) => name.replaceAll("_", " ");

// What is selected lives in the address, so that every view has a link.
const chosen = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const linkTo = (state) => "#" + new URLSearchParams(Object.entries(state).filter(([, value]) => value !== ""));

function chooser(name, options, value, change) {
  const list = options.map((one) => el("option", { value: one, selected: one === value && "" }, one ? spaced(one) : "any"));
  const onchange = (event) => change(event.target.value);
  return el("label", {}, name + " ", el("select", { id: "choose-" + name, onchange }, list));
}

// Arrow keys move between a grid's links, which together are one stop for Tab.
function withArrows(container) {
  const all = [...container.querySelectorAll("a")];
  const entry = container.querySelector("[aria-current]") ?? all[0];
  for (const link of all) link.tabIndex = link === entry ? 0 : -1;
  container.addEventListener("keydown", (event) => {
    const sideways = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const vertical = { ArrowUp: "previousElementSibling", ArrowDown: "nextElementSibling" }[event.key];
    const cell = event.target.closest("td");
    let target = sideways && all[all.indexOf(event.target) + sideways];
    if (vertical && cell) target = cell.parentNode[vertical]?.cells[cell.cellIndex]?.querySelector("a");
    if (!target) return;
    event.preventDefault();
    [event.target.tabIndex, target.tabIndex] = [-1, 0];
    target.focus();
  });
  return container;
}

function step(label, tone, ...texts) {
  return el("div", { class: "step " + tone }, el("b", {}, label), texts.map((text) => el("pre", {}, text)));
}

function tableOf(table) {
  const body = el("tbody", {});
  const draw = (needle) => {
    const rows = table.rows.filter((row) => row.join(" ").toLowerCase().includes(needle.toLowerCase()));
    const cell = (text) => el("td", { class: text.length > 60 && "long" }, text);
    body.replaceChildren(...rows.map((row) => el("tr", {}, row.map(cell))));
  };
  const cut = table.count > table.rows.length ? ` The first ${table.rows.length} rows are here; the CSV has all.` : "";
  const oninput = (event) => draw(event.target.value);
  const head = el("thead", {}, el("tr", {}, table.columns.map((name) => el("th", { scope: "col" }, name))));
  return el(
    "details",
    { id: "table-" + table.name, ontoggle: () => body.hasChildNodes() || draw("") },
    el("summary", {}, `${table.title} (${table.count})`),
    el("p", { class: "note" }, table.note + cut),
    table.count > 0 && el("input", { type: "search", placeholder: "Filter rows", "aria-label": "Filter rows", oninput }),
    el("div", { class: "scroll", tabindex: 0 }, el("table", { class: "data" }, head, body)),
  );
}

async function start(view) {
  document.getElementById("theme").addEventListener("click", () => {
    const style = document.documentElement.style;
    const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = dark ? "light" : "dark";
  });
  const bytes = Uint8Array.from(atob(document.getElementById("data").textContent), (char) => char.charCodeAt(0));
  const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const [explorer, detail] = [el("section", {}), el("section", { id: "case", tabindex: -1 })];
  const tables = data.tables.map(tableOf);
  document.querySelector("main").append(view.overview(data), explorer, detail, el("h2", {}, "Tables"), ...tables);

  const draw = () => {
    const focused = document.activeElement.id;
    const [browser, opened] = view.explore(data, chosen());
    explorer.replaceChildren(...browser);
    detail.replaceChildren(...opened);
    for (const mark of detail.querySelectorAll("pre mark:first-of-type")) mark.parentNode.scrollTop = mark.offsetTop - 30;
    if (opened.length && !focused.startsWith("choose-")) {
      detail.focus();
      detail.scrollIntoView();
    } else document.getElementById(focused)?.focus();
  };
  addEventListener("hashchange", draw);
  addEventListener("keydown", (event) => event.key === "Escape" && [...explorer.querySelectorAll("[aria-current]")].pop()?.focus());
  draw();
  document.body.dataset.ready = "true";
}
