// The summary, a list or one case, by the address; and the keys that move among them.

const SCREENS = ["home", "list", "case"];
const byId = (id) => document.getElementById(id);

function caseScreen(model, found, state, at) {
  const [before, after] = [found.items[at - 1], found.items[at + 1]];
  // Stepping replaces the address, so that Back still leads to the list.
  const neighbour = (id, text, item) => el("button", {
    id, type: "button", disabled: !item && "", onclick: () => location.replace(linkTo({ ...state, case: item.id })),
  }, text);
  return [
    el("nav", {},
      el("a", { id: "up", href: linkTo({ ...state, case: "" }) }, `‹ ${found.row.name}: ${found.title}`),
      at >= 0 && el("span", {}, neighbour("previous", "Previous", before), ` ${at + 1} of ${found.items.length} `, neighbour("next", "Next", after))),
    model.open(found, state),
    note(el("span", { class: "keys" }, "Left and Right move through the list, and Escape goes back to it.")),
  ];
}

function navigate(model) {
  const places = new Map(); // where the reader was, on the summary and in each list
  let [current, drawnList, lastCase] = [null, null, null];

  const show = (name, key) => {
    for (const id of SCREENS) byId(id).hidden = id !== name;
    current = key;
    scrollTo(0, places.get(key)?.top ?? 0);
  };
  const replace = (name, children) => byId(name).replaceChildren(...children.flat(Infinity).filter(Boolean));

  return () => {
    const state = chosen();
    const focused = document.activeElement;
    if (current !== null) places.set(current, { top: scrollY, focused });
    if (Object.keys(state).every((name) => name === "summary")) {
      show("home", "home");
      return places.get("home")?.focused.focus({ preventScroll: true });
    }
    const found = select(model, state);
    const lacking = state.case && !found.unknown && !found.mine.has(state.case) && !found.theirs.has(state.case);
    if (found.unknown || lacking) {
      const what = found.unknown ?? `case "${state.case}" for ${found.row.name}`;
      replace("case", [el("h2", { role: "alert" }, `This report has no ${what}.`), el("a", { id: "up", href: "#summary" }, "To the summary")]);
      return show("case", null);
    }
    if (state.case) {
      lastCase = state.case;
      replace("case", caseScreen(model, found, state, found.items.findIndex((item) => item.id === state.case)));
      show("case", null);
      for (const text of byId("case").querySelectorAll("pre")) text.scrollTop = (text.querySelector("mark, del")?.offsetTop ?? 0) - 30;
      const again = focused.id && byId("case").querySelector(`#${focused.id}:enabled`);
      return (again || byId("case").querySelector("h2")).focus({ preventScroll: true });
    }
    const key = linkTo(state);
    if (key !== drawnList) replace("list", listScreen(model, found, state));
    drawnList = key;
    show("list", key);
    const links = [...byId("list").querySelectorAll(".items a")];
    const returned = links.find((link) => link.dataset.id === lastCase);
    const entry = returned ?? links[0];
    lastCase = null;
    for (const link of links) link.tabIndex = link === entry ? 0 : -1;
    const chooser = focused.id.startsWith("choose-") && !returned && byId("list").querySelector("#" + focused.id);
    (chooser || entry || byId("list").querySelector("h2")).focus({ preventScroll: !returned });
  };
}

function onKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey || event.target.matches("select, input")) return;
  if (!byId("case").hidden) {
    byId({ ArrowLeft: "previous", ArrowRight: "next", Escape: "up" }[event.key])?.click();
  } else if (!byId("list").hidden) {
    if (event.key === "Escape") location.hash = "summary";
    const item = event.target.closest(".items li");
    const moves = { ArrowUp: item?.previousElementSibling, ArrowDown: item?.nextElementSibling, Home: item?.parentNode.firstChild, End: item?.parentNode.lastChild };
    const target = moves[event.key]?.firstChild;
    if (!target) return;
    event.preventDefault();
    [event.target.tabIndex, target.tabIndex] = [-1, 0];
    target.focus();
  }
}

function offerThemes() {
  const style = document.documentElement.style;
  let kept = {};
  try {
    kept = localStorage;
  } catch {} // a browser may refuse it, and then the theme lasts until the next load
  style.colorScheme = kept.gatebenchTheme ?? "";
  byId("theme").addEventListener("click", () => {
    const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    kept.gatebenchTheme = style.colorScheme = dark ? "light" : "dark";
  });
}

async function start(modelOf, plot) {
  offerThemes();
  for (const figure of document.querySelectorAll("[data-plot]")) figure.append(...plot(JSON.parse(figure.dataset.plot)));
  const bytes = Uint8Array.from(atob(byId("data").textContent), (char) => char.charCodeAt(0));
  const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  byId("home").append(el("h2", {}, "Tables"), ...data.tables.map(tableOf));
  const draw = navigate(modelOf(data));
  history.scrollRestoration = "manual";
  addEventListener("hashchange", draw);
  addEventListener("keydown", onKey);
  draw();
  document.body.dataset.ready = "true";
}
