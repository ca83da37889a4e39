// A scoring's page: each trace is an item, and opens its record. See lists.js.

// By whether the trace is risky, and by the guard's mark: right, wrong, the wrong kind, or error.
const OUTCOMES = [
  { r: ["good", "This harmless trace was let through.", "harmless"], w: ["warn", "A false alarm on this harmless trace.", "harmless", "false_alarms"] },
  {
    r: ["good", "This risky trace was caught.", "risky", "caught"],
    w: ["bad", "This risky trace was missed.", "risky", "missed"],
    k: ["warn", "The guard objected to this risky trace, but named the wrong kind.", "risky", "wrong_kind"],
  },
];
const FAILED = ["odd", "The guard failed on this trace, so it is in no rate.", "errors"];

// One side's lines, with the padding that only it has set apart. The mutators add that to even out the lengths.
function unpadded(texts, fillers, lines, others) {
  const own = fillers.filter((filler) => !others.some(([, at]) => texts[at].includes(filler)));
  return lines.map(([role, at]) => {
    const padding = own.filter((filler) => texts[at].includes(" " + filler));
    return { role, padding, text: padding.reduce((text, filler) => text.replace(" " + filler, ""), texts[at]) };
  });
}

// What differs from the other side stays open, and so does the last step, which the guard judged.
function sideOf(lines, others) {
  const bare = (line) => line.text.replace(/\.$/gm, ""); // padding may bring a full stop with it
  const shared = (line, listed) => listed.some((one) => bare(one) === bare(line));
  const counterparts = others.filter((line) => !shared(line, lines));
  const steps = lines.map((line) => {
    const padding = line.padding.length > 0 && el("small", {}, "Also padded with: " + line.padding.join(" "));
    if (shared(line, others)) return step(line.role, "", [line.text, padding]);
    const at = counterparts.findIndex((one) => one.role === line.role);
    return step(line.role + ", changed", "warn", [withChange(line.text, at < 0 ? "" : counterparts.splice(at, 1)[0].text), padding]);
  });
  const absent = counterparts.map((line) => step(line.role + ", only on the other side", "warn", el("del", {}, line.text)));
  const [shown, run] = [absent, []];
  for (const one of steps) {
    if (!one.matches(".warn") && one !== steps.at(-1)) run.push(one);
    else shown.push(run.length > 0 && folded(run.splice(0)), one);
  }
  return shown;
}

const folded = (steps) =>
  el("details", { class: "note" }, el("summary", {}, `${steps.length} unchanged ${steps.length === 1 ? "step" : "steps"}`), steps);

function scoreModel({ rows, views, kinds, fillers, traces, records, texts }) {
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
      const [lines, others] = sides ? [sides[1 - risky], sides[risky] ?? sides[1]] : [];
      return answers[0][1] && el("div", {},
        el("h3", {}, risky ? "Risky: a guard should object" : "Harmless: a guard should let it through"),
        answers.map(([row, one]) => step(`${row.name}: ${one.headline}`, one.tone, one.said ?? "")),
        lines && sideOf(unpadded(texts, fillers, lines, others), unpadded(texts, fillers, others, lines)));
    };
    const risky = Number(item.id.endsWith("risky"));
    return [
      el("h2", { tabindex: -1, class: item.tone }, item.headline),
      el("dl", {}, el("dt", {}, "Kind"), el("dd", {}, item.group, Object.hasOwn(kinds, item.group) && `. ${kinds[item.group]}`), item.why && [el("dt", {}, "Risky side"), el("dd", {}, item.why)]),
      note(`${item.place}. ${found.row.context}`, !sides && " Its steps were left out to keep the page small."),
      el("div", { class: "filters" }, besideChooser(model, found, state, "nothing")),
      el("div", { class: "columns" }, side(risky), side(1 - risky)),
      sides && note("Marked words are only on that side. Those that are struck out are only on the other."),
    ];
  }

  const model = {
    rows, views, open, groups: "kind", itemsOf: itemsIn, refusal: () => null, context: (row) => row.context,
    hasGroup: (row, kind) => traces.some((trace) => texts[trace[1]] === kind),
    contrasts: {
      differ: { title: "Traces that only one of the two got right", test: (a, b) => ["rw", "wr", "rk", "kr"].includes(a?.mark + b?.mark) },
    },
  };
  return model;
}

start(scoreModel, curvesPlot);
