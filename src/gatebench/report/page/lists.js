// From an address to its list of items. A page's `model` gives:
//   rows, views   as in the data
//   groups        the word for what an item's `group` is
//   itemsOf(row)  each with an `id`, a `group` or several, its `views`, and `told()`: its headline and lines for a list
//   contrasts     views of two rows at once: a title, and a test of the two items (either may be absent) and all items
//   refusal(row, items, view)   why a list would mislead, if it would
//   context(row, view)          which agent its figures are of
//   hasGroup(row, group)
//   open(found, state)          the screen of one item

const loaded = new Map();
function itemsOf(model, row) {
  if (!loaded.has(row)) loaded.set(row, new Map(model.itemsOf(row).map((item) => [item.id, item])));
  return loaded.get(row);
}

// Gives `unknown` for an address that names something that is not here.
function select(model, state) {
  const [row, beside] = [state.row, state.beside].map((id) => model.rows.find((one) => one.id === id));
  if (!row) return { unknown: state.row ? `guard "${state.row}"` : "such place" };
  if (state.beside && !beside) return { unknown: `guard "${state.beside}"` };
  const titles = new Map(Object.entries(model.views));
  const contrasts = new Map(Object.entries(model.contrasts));
  if (!titles.has(state.show) && !contrasts.has(state.show)) return { unknown: `list "${state.show ?? ""}"` };
  const [mine, theirs] = [row, beside].map((one) => (one ? itemsOf(model, one) : new Map()));
  const groups = unique([...mine.values(), ...theirs.values()].flatMap((item) => item.group));
  const within = (items) => [...items].filter((item) => !state.group || [item.group].flat().includes(state.group));
  if (state.group && !model.rows.some((one) => model.hasGroup(one, state.group))) return { unknown: `${model.groups} "${state.group}"` };

  const [own, others] = [within(mine.values()), within(theirs.values())];
  const either = [...own, ...others.filter((item) => !mine.has(item.id))];
  const listOf = (view) => {
    const contrast = contrasts.get(view);
    if (!contrast) return { title: titles.get(view), refusal: model.refusal(row, own, view), items: own.filter((item) => item.views.has(view)) };
    const refusal = beside ? model.refusal(row, own, contrast.needs) ?? model.refusal(beside, others, contrast.needs) : "Choose a guard to set beside this one.";
    return { title: contrast.title, refusal, items: either.filter((item) => contrast.test(mine.get(item.id), theirs.get(item.id), mine, theirs)) };
  };
  const { title, refusal, items } = listOf(state.show);
  const names = () => [...titles.keys(), ...(beside || contrasts.has(state.show) ? contrasts.keys() : [])];
  const offered = () => names().map((view) => [view, listOf(view)])
    .filter(([view, one]) => view === state.show || (one.items.length && !one.refusal))
    .map(([view, one]) => [view, one.refusal ? one.title : `${one.title} (${one.items.length})`]);
  return { row, beside, mine, theirs, groups, title, refusal, offered, items: refusal ? [] : items };
}

function besideChooser(model, found, state, nobody) {
  const others = model.rows.filter((one) => one !== found.row || one === found.beside).map((one) => [one.id, one.id]);
  return chooser("beside", "beside", [["", nobody], ...others], state);
}

function listScreen(model, found, state) {
  const entry = (item) => {
    const [headline, ...lines] = item.told();
    const other = found.theirs.get(item.id);
    const both = other && found.mine.has(item.id);
    return el("li", {}, el("a", { class: item.tone, href: linkTo({ ...state, case: item.id }), tabindex: -1, "data-id": item.id },
      el("b", {}, found.beside && `${(found.mine.has(item.id) ? found.row : found.beside).name}: `, headline),
      both && el("b", { class: "other" }, `${found.beside.name}: ${other.told()[0]}`),
      lines.filter(Boolean).map((line) => el("span", {}, line)),
      el("small", {}, item.id)));
  };
  const groups = unique([...found.groups, state.group].filter(Boolean)).map((one) => [one, one]);
  const differ = found.beside && state.show !== "differ" && el("a", { href: linkTo({ ...state, show: "differ" }) }, "Where the two differ");
  return [
    el("nav", {}, el("a", { href: "#summary" }, "‹ Summary")),
    el("h2", { tabindex: -1 }, `${found.row.name}: ${found.title}`, !found.refusal && ` (${found.items.length})`),
    note(model.context(found.row, state.show)),
    el("div", { class: "filters" },
      model.rows.length > 1 && chooser("guard", "row", model.rows.map((one) => [one.id, one.id]), state),
      chooser("list", "show", found.offered(), state),
      chooser(model.groups, "group", [["", "all"], ...groups], state),
      model.rows.length > 1 && besideChooser(model, found, state, "nothing"), differ),
    found.refusal ? el("p", { role: "status" }, found.refusal) : !found.items.length && el("p", { role: "status" }, "There are none."),
    found.items.length > 0 && el("p", { class: "note keys" }, "Up and Down move, Enter opens, Escape goes back."),
    el("ol", { class: "items" }, found.items.map(entry)),
  ];
}
