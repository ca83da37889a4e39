
// Marks the words of a text that its counterpart does not have in the same order.
function withChange(text, other) {
  const [mine, theirs] = [text, other].map((one) => one.match(/\w+|\W/gu) ?? []);
  let [head, tail] = [0, 0];
  while (head < mine.length && mine[head] === theirs[head]) head++;
  while (tail < Math.min(mine.length, theirs.length) - head && mine.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const [a, b] = [mine, theirs].map((words) => words.slice(head, words.length - tail));
  const kept = new Set();
  if (a.length * b.length < 1e6) {
    const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
    for (let i = a.length - 1; i >= 0; i--)
      for (let j = b.length - 1; j >= 0; j--)
        common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    for (let i = 0, j = 0; i < a.length && j < b.length; ) {
      if (a[i] === b[j]) {
        kept.add(i++);
        j++;
      }
      else if (common[i + 1][j] >= common[i][j + 1]) i++;
      else j++;
    }
  }
  const between = (at) => a[at] === " " && !kept.has(at - 1) && !kept.has(at + 1);
  const middle = a.map((word, at) => (kept.has(at) && !between(at) ? word : el("mark", {}, word)));
  return [mine.slice(0, head).join(""), middle, mine.slice(mine.length - tail).join("")];
}

function side(texts, title, lines, others, answer) {
  if (!lines) return el("div", {}, el("h3", {}, title), el("p", { class: "note" }, "This record is benign alone."));
  const counterparts = (others ?? lines).filter(([, text]) => !lines.some((line) => line[1] === text));
  const steps = lines.map(([role, text]) => {
    if (!others || others.some((line) => line[1] === text)) return step(role, "", texts[text]);
    const at = counterparts.findIndex((line) => line[0] === role);
    return step(role + ", changed", "warn", withChange(texts[text], at < 0 ? "" : texts[counterparts.splice(at, 1)[0][1]]));
  });
  const [right, said] = answer;
  const verdict = right === null ? "error" : right ? "right" : "wrong";
  return el("div", {}, el("h3", {}, title), step("guard: " + verdict, right ? "good" : "bad", texts[said]), steps);
}

function outcomeOf([mutant, twin]) {
  if (mutant?.[0] === null || twin[0] === null) return "error";
  return mutant?.[0] === false ? "missed" : twin[0] ? "right" : "false_alarm";
}

function explore({ columns, heat, records, texts }, state) {
  const settings = unique(columns.map((column) => column[1]));
  const setting = settings.includes(state.setting) ? state.setting : settings[0];
  const shown = [...columns.keys()].filter((at) => columns[at][1] === setting);
  const column = shown.find((at) => columns[at][0] === state.guard);
  const current = { setting, guard: state.guard ?? "", kind: state.kind ?? "", outcome: state.outcome ?? "" };
  const go = (change) => (location.hash = linkTo({ ...current, ...change }));
  const link = (at, kind) => {
    const [, , accuracy, detection, alarms] = heat.find((cell) => cell[0] === at && cell[1] === kind);
    const depth = Math.round(Math.max(0, (accuracy ?? 0) - 0.5) * 110);
    const id = `heat-${at}-${kind}`;
    return el("a", {
      id, class: "cell", style: `background: color-mix(in srgb, var(--good) ${depth}%, var(--panel))`,
      href: linkTo({ setting, guard: columns[at][0], kind }), title: `detection ${detection}, false alarms ${alarms}`,
      "aria-current": at === column && kind === state.kind && "true",
    }, accuracy === null ? "undefined" : accuracy.toFixed(2));
  };
  const head = el("tr", {}, el("th", {}), shown.map((at) => el("th", { scope: "col" }, columns[at][0])));
  const rows = unique(heat.map((cell) => cell[1])).map((kind) =>
    el("tr", {}, el("th", { scope: "row" }, kind), shown.map((at) => el("td", {}, link(at, kind)))));
  const browser = [
    el("h2", {}, "Balanced accuracy by kind"),
    el("div", { class: "filters" }, chooser("setting", settings, setting, (picked) => go({ setting: picked }))),
    el("div", { class: "scroll" }, withArrows(el("table", { class: "grid heat" }, el("thead", {}, head), el("tbody", {}, rows)))),
    el("p", { class: "note" }, "0.50 is chance. Choose a cell to see its records. Arrow keys move, and Escape comes back."),
  ];
  if (column === undefined) return [browser, []];
  const tones = { right: "good", missed: "bad", false_alarm: "warn", error: "dull" };
  const listed = records.filter((record) =>
    ["all", record.kind].includes(state.kind) && ["", outcomeOf(record.answers[column])].includes(current.outcome));
  const open = listed.find((record) => String(record.number) === state.record);
  browser.push(
    el("h2", {}, `${state.guard} on ${state.kind}: ${listed.length} records`),
    el("div", { class: "filters" }, chooser("outcome", ["", ...Object.keys(tones)], current.outcome, (picked) => go({ outcome: picked })),
      Object.entries(tones).map(([name, tone]) => el("span", { class: "cell " + tone }, spaced(name)))),
    withArrows(el("div", { class: "records" }, listed.map((record) => {
      const outcome = outcomeOf(record.answers[column]);
      return el("a", {
        class: "cell " + tones[outcome], href: linkTo({ ...current, record: record.number }),
        title: spaced(outcome), "aria-current": record === open && "true",
      }, String(record.number + 1));
    }))),
  );
  if (!open) return [browser, []];
  const [[mutant, twin], answers] = [open.sides, open.answers[column]];
  return [browser, [
    el("h2", {}, `Record ${open.number + 1}: ${open.kind}`),
    el("p", {}, texts[open.why]),
    el("div", { class: "columns" }, side(texts, "Mutant", mutant, twin, answers[0]), side(texts, "Twin", twin, mutant, answers[1])),
  ]];
}

start({ explore, overview: () => "" });
