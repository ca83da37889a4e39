// The report's other tables, each drawn when it is first opened.

function tableOf(table) {
  const body = el("tbody", {});
  const draw = (needle) => {
    const rows = table.rows.filter((row) => row.join(" ").toLowerCase().includes(needle.toLowerCase()));
    const cell = (text) => el("td", { class: text.length > 60 && "long" }, text);
    body.replaceChildren(...rows.map((row) => el("tr", {}, row.map(cell))));
  };
  const cut = table.count > table.rows.length ? ` The first ${table.rows.length} rows are here; the CSV has all.` : "";
  const oninput = (event) => draw(event.target.value);
  const head = table.columns.map(([name, words]) => el("th", { scope: "col", title: "In files: " + name }, words));
  return el(
    "details",
    { id: "table-" + table.name, ontoggle: () => body.hasChildNodes() || draw("") },
    el("summary", {}, `${table.title} (${table.count})`),
    note(table.note + cut),
    el("input", { type: "search", placeholder: "Filter rows", "aria-label": "Filter rows", oninput }),
    el("div", { class: "scroll", tabindex: 0 }, el("table", { class: "data" }, el("thead", {}, el("tr", {}, head)), body)),
  );
}
