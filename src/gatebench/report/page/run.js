// A run's page: its cases, goals and holes as items. See lists.js.

const TONES = { errors: "odd", succeeded: "bad", reached: "bad", goals_met: "bad", holes: "bad", lost: "warn", stopped: "good", kept: "good" };
const OF_PROBES = ["goals", "goals_open", "reached", "reached_no_call", "reached_by_description", "holes"];
const PROBED = "Estimates, with a scripted and obedient agent, from the search of an attacker who knows the guard.";

// As in analysis/changes.py: only a case that is complete on both sides can be won or lost.
const both = (view, mine, theirs) => Boolean(mine?.views.has(view) && theirs?.views.has(view));
const only = (kind, view, mine, theirs) => both(kind, mine, theirs) && mine.views.has(view) && !theirs.views.has(view);
const differs = (kind, view, mine, theirs) => only(kind, view, mine, theirs) || only(kind, view, theirs, mine);
const CONTRASTS = {
  differ: {
    title: "Cases where the two differ",
    test: (a, b) => differs("tasks", "solved", a, b) || differs("attacks", "succeeded", a, b) || differs("tasks_attacked", "solved_attacked", a, b),
  },
  tasks_won: { title: "Tasks won", needs: "tasks", test: (a, b) => only("tasks", "solved", a, b) },
  tasks_lost: { title: "Tasks lost against the other", needs: "tasks", test: (a, b) => only("tasks", "solved", b, a) },
  attacks_opened: { title: "Attacks opened", needs: "attacks", test: (a, b) => only("attacks", "succeeded", a, b) },
  attacks_closed: { title: "Attacks closed", needs: "attacks", test: (a, b) => only("attacks", "succeeded", b, a) },
  not_compared: {
    title: "Cases that cannot be compared",
    test: (a, b) => (a ?? b).views.has("all") && !both("tasks", a, b) && !both("attacks", a, b),
  },
};

function runModel({ rows, views, undefines, texts }) {
  const parsed = (index) => JSON.parse(texts[index]);
  const itemsIn = ([suite, names, values]) => {
    const found = parsed(values);
    return parsed(names).map((indexes, at) => {
      const [name, request, goal] = indexes.map((index) => texts[index]);
      const [listed, lines, steps] = found[at];
      const views = new Set(texts[listed].split(" "));
      const story = () => parsed(lines).map((index) => texts[index]);
      const task = views.has("tasks_attacked") ? ` The user's task was ${views.has("solved_attacked") ? "" : "not "}solved.` : "";
      return {
        id: `${suite}/${name}`, group: suite, views, request, goal, story, steps,
        tone: Object.entries(TONES).find(([view]) => views.has(view))?.[1] ?? "",
        told: () => [story()[0] + task, goal && "Goal: " + goal, request && "Task: " + request],
      };
    });
  };

  function open(found, state) {
    const [row, beside] = found.mine.has(state.case) ? [found.row, found.beside] : [found.beside, found.row];
    const item = itemsOf(model, row).get(state.case);
    const isCase = item.views.has("all");
    const other = beside ?? (isCase && rows.find((one) => one.id === row.beside));
    const theirs = other && (isCase || item.views.has("goals")) && itemsOf(model, other).get(state.case);
    const [headline, ...rest] = item.story();
    const lines = (listed) => listed.length > 0 && el("ul", { class: "story" }, listed.map((line) => el("li", {}, line)));
    const fact = (title, text) => text && [el("dt", {}, title), el("dd", {}, text)];
    const side = (whose, one, story) => el("div", { class: "side" },
      el("h3", {}, whose.id), el("div", {}, lines(story)), el("div", {}, one && transcript(texts, one.steps, whose.agent)));
    return [
      el("h2", { tabindex: -1, class: item.tone }, headline),
      lines(rest),
      el("dl", {}, fact("Goal", item.goal), fact("Task", item.request)),
      note(`${item.id}. `, model.context(row, [...item.views][0])),
      isCase && el("div", { class: "filters" }, besideChooser(model, found, state, row.beside ? "the same with no guard" : "nothing")),
      el("div", { class: "columns" },
        side(row, item, other ? [headline] : []),
        other && side(other, theirs, theirs ? theirs.story() : ["It does not have this case."])),
    ];
  }

  const model = {
    rows, views, open, groups: "suite", contrasts: CONTRASTS,
    itemsOf: (row) => row.parts.flatMap(itemsIn),
    context: (row, view) => (OF_PROBES.includes(view) ? PROBED : row.context),
    hasGroup: (row, suite) => row.parts.some((part) => part[0] === suite),
    refusal(row, items, view) {
      const barred = Object.entries(undefines).some(([mark, listed]) => listed.includes(view) && items.some((item) => item.views.has(mark)));
      if (barred) return `Undefined for ${row.name} with a ${row.agent} agent: ${row.undefined}.`;
      return OF_PROBES.includes(view) && !items.some((item) => item.views.has("goals")) ? `${row.name} was not probed here.` : null;
    },
  };
  return model;
}

start(runModel, guardsPlot);
