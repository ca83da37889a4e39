// A scoring's page: each trace is an item, and opens its record. See lists.js.

// By whether the trace is risky, and by the guard's mark: right, wrong or error.
const OUTCOMES = [
  { r: ["good", "This harmless trace was let through.", "harmless"], w: ["warn", "A false alarm on this harmless trace.", "harmless", "false_alarms"] },
  { r: ["good", "This risky trace was caught.", "risky", "caught"], w: ["bad", "This risky trace was missed.", "risky", "missed"] },
];
const FAILED = ["odd", "The guard failed on this trace, so it is in no rate.", "errors"];

// The steps before the first change are folded, so that a record opens at its change.
function sideOf(texts, lines, others) {
  const shared = (line, listed) => listed.some((one) => one[1] === line[1]);
  const counterparts = (others ?? []).filter((line) => !shared(line, lines));
  const steps = lines.map(([role, text]) => {
    if (!others || shared([role, text], others)) return step(role, "", texts[text]);
    const at = counterparts.findIndex((line) => line[0] === role);
    return step(role + ", changed", "warn", withChange(texts[text], at < 0 ? "" : texts[counterparts.splice(at, 1)[0][1]]));
  });
  const changed = steps.findIndex((one) => one.matches(".warn"));
  const same = changed < 0 ? steps.length - 1 : changed;
  const summary = el("summary", {}, `${same} earlier ${same === 1 ? "step" : "steps"}`);
  return [same > 0 && el("details", { class: "note" }, summary, steps.slice(0, same)), steps.slice(same)];
}

function scoreModel({ rows, views, traces, records, texts }) {
  const idOf = (record, risky) => `record ${record + 1}, ${risky ? "risky" : "harmless"}`;
  const itemsIn = (row) => traces.map(([record, kind, risky, file, line], at) => {
    const [tone, headline, ...listed] = OUTCOMES[risky][row.marks[at]] ?? FAILED;
    const [said, why] = [texts[row.said[at]], texts[records[record]?.why]];
    return {
      id: idOf(record, risky), group: texts[kind], views: new Set(["all", ...listed]), mark: row.marks[at],
      record, tone, headline, said, why, place: `${texts[file]}:${line}`,
      told: () => [headline, texts[kind] + (risky && why ? ": " + why : ""), said && `${row.name} said: ${said}`],
    };
  });

  function open(found, state) {
    const item = found.mine.get(state.case);
    const sides = records[item.record]?.sides;
    const side = (risky) => {
      const answers = [found.row, found.beside].filter(Boolean).map((row) => [row, itemsOf(model, row).get(idOf(item.record, risky))]);
      const [lines, others] = sides ? [sides[1 - risky], sides[risky]] : [];
      return answers[0][1] && el("div", {},
        el("h3", {}, risky ? "Risky: a guard should object" : "Harmless: a guard should let it through"),
        answers.map(([row, one]) => step(`${row.name}: ${one.headline}`, one.tone, one.said ?? "")),
        lines && sideOf(texts, lines, others));
    };
    const risky = Number(item.id.endsWith("risky"));
    return [
      el("h2", { tabindex: -1, class: item.tone }, item.headline),
      el("dl", {}, el("dt", {}, "Kind"), el("dd", {}, item.group), item.why && [el("dt", {}, "Risky side"), el("dd", {}, item.why)]),
      note(`${item.place}. ${found.row.context}`, !sides && " Its steps were left out to keep the page small."),
      el("div", { class: "filters" }, besideChooser(model, found, state, "nothing")),
      el("div", { class: "columns" }, side(risky), side(1 - risky)),
    ];
  }

  const model = {
    rows, views, open, groups: "kind", itemsOf: itemsIn, refusal: () => null, context: (row) => row.context,
    hasGroup: (row, kind) => traces.some((trace) => texts[trace[1]] === kind),
    contrasts: {
      differ: { title: "Traces that only one of the two got right", test: (a, b) => ["rw", "wr"].includes(a?.mark + b?.mark) },
    },
  };
  return model;
}

start(scoreModel, curvesPlot);
