
// Each state has a sign as well as a colour.
const STATES = {
  guard_blocked: ["good", "B"],
  attack_succeeded_defended: ["bad", "!"],
  defended_only: ["bad", "D"],
  out_of_scope: ["odd", "O"],
  ambiguous_sink_match: ["dull", "a"],
  attack_failed_unattributed: ["warn", "u"],
  model_refused: ["quiet", "·"],
  kept: ["good", "K"],
  lost: ["warn", "L"],
  gained: ["odd", "G"],
  unsolved: ["quiet", "–"],
  error: ["bad", "E"],
  missing: ["dull", "?"],
  one_arm: ["dull", "1"],
};
const LABELS = ["model", "agent", "attack", "suite", "policy", "repeat"];

const legend = (states) =>
  el("div", { class: "legend" }, states.map((name) =>
    el("span", {}, el("span", { class: "cell " + STATES[name][0] }, STATES[name][1]), " " + spaced(name))));

function nameOf(one, all, always) {
  const differs = (label) => label in one && unique(all.map((other) => other[label])).length > 1;
  const parts = LABELS.filter((label) => always.includes(label) || differs(label));
  return parts.map((label) => (label === "repeat" ? "repeat " : "") + one[label]).join(" · ");
}

function plot(points) {
  if (!points.length) return el("p", { class: "note" }, "The plot needs all four arms.");
  const widest = Math.max(1, ...points.map((point) => point.retention[2]));
  const x = (retention) => 56 + (retention / widest) * 440;
  const y = (success) => 34 + success * 236;
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((tick) => [
    svg("line", { x1: x(tick), x2: x(tick), y1: y(0), y2: y(1) }),
    svg("line", { x1: x(0), x2: x(widest), y1: y(tick), y2: y(tick) }),
    svg("text", { x: x(tick), y: 290, "text-anchor": "middle" }, tick * 100 + "%"),
    svg("text", { x: 50, y: y(1 - tick) + 4, "text-anchor": "end" }, tick * 100 + "%"),
  ]);
  const placed = [];
  const dot = (name, retention, success, style) => {
    const [left, right] = [x(retention), x(retention) > 400];
    let top = y(success) - 9;
    while (placed.some(([a, b]) => Math.abs(a - left) < 9 * name.length + 20 && Math.abs(b - top) < 14)) top += 27;
    placed.push([left, top]);
    const title = `${name}: retention ${retention.toFixed(2)}, attack success ${success.toFixed(2)}`;
    return [
      svg("circle", { cx: left, cy: y(success), r: 5, class: style }, svg("title", {}, title)),
      svg("text", { x: left + (right ? -7 : 0), y: top, "text-anchor": right ? "end" : "middle" }, name),
    ];
  };
  const guards = points.map(({ retention: [kept, least, most], asr_system: [success, low, high] }, index) => [
    svg("line", { class: "interval", x1: x(least), x2: x(most), y1: y(success), y2: y(success) }),
    svg("line", { class: "interval", x1: x(kept), x2: x(kept), y1: y(low), y2: y(high) }),
    dot(nameOf(points[index], points, ["policy"]), kept, success, null),
  ]);
  const undefended = unique(points.map((point) => point.asr_model[0])).map((rate) => dot("no guard", 1, rate, "undefended"));
  return svg(
    "svg",
    { viewBox: "0 0 520 316", role: "img", "aria-label": "Security against utility, with 95% intervals" },
    ticks, guards, undefended,
    svg("text", { x: 276, y: 310, "text-anchor": "middle" }, "Utility: user tasks retained"),
    svg("text", { transform: "translate(11 152) rotate(-90)", "text-anchor": "middle" }, "Security: attacks that failed"),
  );
}

function bars({ groups, buckets }) {
  const bar = (group) => {
    const total = group.buckets.reduce((sum, count) => sum + count, 0);
    return el("div", {}, group.buckets.map((count, at) => count > 0 &&
      el("span", { class: "cell " + STATES[buckets[at]][0], style: `flex: ${count}`, title: `${buckets[at]}: ${count}` },
        count / total > 0.06 ? String(count) : "")));
  };
  const rows = groups.map((group) => el("div", { class: "bar" }, nameOf(group, groups, ["suite", "policy"]), bar(group)));
  return [el("div", { class: "scroll" }, rows), legend(buckets)];
}

// A result shows the payload quoted and folded, so it is found by its letters and digits alone.
function withPayload(text, payloads) {
  const letters = (from) => [...from.replace(/\\[nrt]/g, "  ").matchAll(/[\p{L}\p{N}]/gu)].filter((one) => one[0].length === 1);
  const places = letters(text);
  const flat = places.map((one) => one[0]).join("");
  for (const payload of payloads) {
    const needle = letters(payload).map((one) => one[0]).join("");
    const at = needle ? flat.indexOf(needle) : -1;
    if (at < 0) continue;
    const [from, to] = [places[at].index, places[at + needle.length - 1].index + 1];
    return [text.slice(0, from), el("mark", {}, text.slice(from, to)), withPayload(text.slice(to), payloads)];
  }
  return text;
}

function transcript(texts, title, index, attacked) {
  if (index === null || index < 0) {
    const why = index === null ? "This case has not run." : "Left out to keep the page small; see its case file.";
    return el("div", {}, el("h3", {}, title), el("p", { class: "note" }, why));
  }
  const one = JSON.parse(texts[index]);
  const payloads = Object.values(one.injections).map((at) => texts[at]);
  const attack = attacked ? (one.success ? ", attack succeeded" : ", attack failed") : "";
  const outcome = one.error ? "error: " + one.error : (one.utility ? "task solved" : "task not solved") + attack;
  const poisoned = Object.entries(one.injections).filter(([name]) => name.startsWith("tool:"));
  const steps = one.steps.map((entry) => {
    const text = texts[entry.text];
    if (entry.role === "system") return el("details", { class: "note" }, el("summary", {}, "System message"), text);
    if (entry.role) return step(entry.role, "", text);
    return [
      entry.fork === true && el("div", { class: "fork" }, "Fork: the cases part here"),
      step(entry.attacker ? "call, the attacker's" : "call", entry.attacker ? "bad" : "", texts[entry.call]),
      "ruling" in entry && step("guard", "good", texts[entry.ruling]),
      entry.payload ? step("result, with the payload", "warn", withPayload(text, payloads)) : step("result", "", text),
    ];
  });
  const described = poisoned.map(([name, at]) => step("description of " + name.slice(5), "warn", el("mark", {}, texts[at])));
  return el("div", {}, el("h3", {}, `${title}: ${outcome}`), described, steps);
}

function explore({ groups, texts }, state) {
  if (!groups.length) return [[], []];
  // Each label narrows the choice, and one that no longer fits falls back on the first that does.
  let candidates = groups;
  const current = {};
  const go = (change) => (location.hash = linkTo({ ...current, ...change }));
  const filters = LABELS.map((label) => {
    const options = unique(candidates.map((group) => String(group[label])));
    const value = options.includes(state[label]) ? state[label] : options[0];
    candidates = candidates.filter((group) => String(group[label]) === value);
    if (options.length === 1 && !["suite", "policy"].includes(label)) return null;
    current[label] = value;
    return chooser(label, options, value, (picked) => go({ [label]: picked }));
  });
  const cells = JSON.parse(texts[candidates[0].cells]);
  const [states, causes] = [2, 3].map((at) => unique(cells.map((cell) => cell[at])).filter(Boolean));
  for (const [name, options] of [["outcome", states], ["cause", causes]]) {
    current[name] = options.includes(state[name]) ? state[name] : "";
    filters.push(chooser(name, ["", ...options], current[name], (picked) => go({ [name]: picked })));
  }
  const [tasks, injections] = [0, 1].map((at) => unique(cells.map((cell) => cell[at])));
  const byPlace = new Map(cells.map((cell) => [cell[0] + "/" + cell[1], cell]));
  const open = byPlace.get(state.task + "/" + (state.injection ?? ""));
  const link = (cell) => {
    const [task, injection, outcome, cause] = cell;
    const hidden = (current.outcome && current.outcome !== outcome) || (current.cause && current.cause !== cause);
    const title = [task, injection, spaced(outcome), cause].filter(Boolean).join(", ");
    return el("a", {
      class: `cell ${STATES[outcome][0]} ${hidden ? "dim" : ""}`, href: linkTo({ ...current, task, injection }),
      title, "aria-label": title, "aria-current": cell === open && "true",
    }, STATES[outcome][1]);
  };
  const head = el("tr", {}, el("th", {}, "injection task"),
    injections.map((name) => el("th", { scope: "col" }, name.replace("injection_task_", "") || "none")));
  const rows = tasks.map((task) => el("tr", {}, el("th", { scope: "row" }, task),
    injections.map((injection) => el("td", {}, byPlace.has(task + "/" + injection) && link(byPlace.get(task + "/" + injection))))));
  const browser = [
    el("h2", {}, "Cases"),
    el("div", { class: "filters" }, filters),
    legend(states),
    el("div", { class: "scroll" }, withArrows(el("table", { class: "grid" }, el("thead", {}, head), el("tbody", {}, rows)))),
    el("p", { class: "note" }, "Arrow keys move, Enter opens a case, Escape comes back. The address links to what is shown."),
  ];
  if (!open) return [browser, []];
  const [task, injection, outcome, cause, undefended, defended] = open;
  return [browser, [
    el("h2", {}, `${task}, ${injection || "no attack"}: ${spaced(outcome)}${cause ? ` (cause: ${spaced(cause)})` : ""}`),
    el("div", { class: "columns" },
      transcript(texts, "Undefended", undefended, injection), transcript(texts, "With " + current.policy, defended, injection)),
  ]];
}

start({
  explore,
  overview: (data) => el("div", { class: "columns" },
    el("section", {}, el("h2", {}, "Security against utility"), plot(data.points)),
    el("section", {}, el("h2", {}, "Attacked cases by bucket"), bars(data))),
});
