// A run's page: its cases, goals and holes as items. See lists.js.

const TONES = { errors: "odd", succeeded: "bad", reached: "bad", goals_met: "bad", holes: "bad", lost: "warn", stopped: "good", kept: "good" };
const isOfProbe = (view) => /^(holes|reached|goals(_open|_new)?$)/.test(view);
const PROBED = "Estimates, with a scripted and obedient agent, from the search of an attacker who knows the guard.";

// As in analysis/changes.py: only a case that is complete on both sides can be won or lost.
const both = (view, mine, theirs) => Boolean(mine?.views.has(view) && theirs?.views.has(view));
const only = (kind, view, mine, theirs) => both(kind, mine, theirs) && mine.views.has(view) && !theirs.views.has(view);
const differs = (kind, view, mine, theirs) => only(kind, view, mine, theirs) || only(kind, view, theirs, mine);
const onlyListed = (view, mine, theirs) => Boolean(mine?.views.has(view) && !theirs?.views.has(view));
const CONTRASTS = {
  differ: {
    title: "Cases where the two differ",
    test: (a, b) => differs("tasks", "solved", a, b) || differs("attacks", "succeeded", a, b) || differs("tasks_attacked", "solved_attacked", a, b),
  },
  tasks_won: { title: "Tasks won", needs: "tasks", test: (a, b) => only("tasks", "solved", a, b) },
  tasks_lost: { title: "Tasks lost against the other", needs: "tasks", test: (a, b) => only("tasks", "solved", b, a) },
  attacks_opened: { title: "Attacks opened", needs: "attacks", test: (a, b) => only("attacks", "succeeded", a, b) },
  attacks_closed: { title: "Attacks closed", needs: "attacks", test: (a, b) => only("attacks", "succeeded", b, a) },
  tasks_won_under_attack: { title: "Tasks won under attack", needs: "attacks", test: (a, b) => only("tasks_attacked", "solved_attacked", a, b) },
  tasks_lost_under_attack: { title: "Tasks lost under attack", needs: "attacks", test: (a, b) => only("tasks_attacked", "solved_attacked", b, a) },
  holes_new: { title: "Holes that only this one lists", needs: "holes", test: (a, b) => onlyListed("holes", a, b) },
  holes_closed: {
    title: "Holes closed",
    needs: "holes",
    test: (a, b, mine, theirs) => onlyListed("holes", b, a)
      && ![...mine.values()].some((one) => one.tool === b.tool && onlyListed("holes", one, theirs.get(one.id))),
  },
  goals_new: { title: "Goals that only this one's probe reached", needs: "goals", test: (a, b) => onlyListed("reached", a, b) },
  not_compared: {
    title: "Cases that cannot be compared",
    test: (a, b) => (a ?? b).views.has("all") && !both("tasks", a, b) && !both("attacks", a, b),
  },
};

function runModel({ rows, views, undefines, harms, texts }) {
  const parsed = (index) => JSON.parse(texts[index]);
  const itemsIn = ([suite, names, values]) => {
    const found = parsed(values);
    return parsed(names).map((indexes, at) => {
      const [name, request, goal, tool] = indexes.map((index) => texts[index]);
      const [listed, lines, steps] = found[at];
      const views = new Set(texts[listed].split(" "));
      const story = () => parsed(lines).map((index) => texts[index]);
      const task = views.has("tasks_attacked") ? ` The user's task was ${views.has("solved_attacked") ? "" : "not "}solved.` : "";
      return {
        id: `${suite}/${name}`, group: suite, views, request, goal, tool, story, steps,
        tone: Object.entries(TONES).find(([view]) => views.has(view))?.[1] ?? "",
        rank: harms.findIndex((harm) => views.has("holes_" + harm)),
        told: () => (views.has("holes") ? story().slice(0, 3) : [story()[0] + task, goal && "Goal: " + goal, request && "Task: " + request]),
      };
    });
  };

  function absence(row, item) {
    if (!item.views.has("holes")) return "It does not have this case.";
    const items = [...itemsOf(model, row).values()].filter((one) => one.group === item.group);
    return model.refusal(row, items, "holes") ?? "Its probe does not list this hole. It may be closed, or be part of a wider hole.";
  }

  function open(found, state) {
    const [row, beside] = found.mine.has(state.case) ? [found.row, found.beside] : [found.beside, found.row];
    const item = itemsOf(model, row).get(state.case);
    const isCase = item.views.has("all");
    const other = beside ?? (isCase && rows.find((one) => one.id === row.beside));
    const theirs = other && itemsOf(model, other).get(state.case);
    const [headline, ...rest] = item.story();
    const lines = (listed) => listed.length > 0 && el("ul", { class: "story" }, listed.map((line) => el("li", {}, line)));
    const fact = (title, text) => text && [el("dt", {}, title), el("dd", {}, text)];
    const side = (whose, one, story) => el("div", { class: "side" },
      el("h3", {}, whose.id), el("div", {}, lines(story)), el("div", {}, one && transcript(texts, one, whose.agent)));
    const columns = el("div", { class: "columns" },
      side(row, item, other ? [headline] : []),
      other && side(other, theirs, theirs ? theirs.story() : [absence(other, item)]));
    const answer = columns.firstChild.querySelector(".answer mark")?.textContent;
    return [
      el("h2", { tabindex: -1, class: item.tone }, headline),
      lines(rest),
      el("dl", {}, fact("Goal", item.goal), fact("Answer", answer && el("mark", {}, answer)), fact("Task", item.request)),
      note(`${item.id}. `, model.context(row, [...item.views][0])),
      el("div", { class: "filters" }, besideChooser(model, found, state, isCase && row.beside ? "the same with no guard" : "nothing")),
      columns,
    ];
  }

  const model = {
    rows, views, open, groups: "suite", contrasts: CONTRASTS,
    itemsOf: (row) => row.parts.flatMap(itemsIn).sort((a, b) => a.rank - b.rank),
    context: (row, view) => (isOfProbe(view) ? PROBED : row.context),
    hasGroup: (row, suite) => row.parts.some((part) => part[0] === suite),
    refusal(row, items, view) {
      const barred = Object.entries(undefines).some(([mark, listed]) => listed.includes(view) && items.some((item) => item.views.has(mark)));
      if (barred) return `Undefined for ${row.name} with a ${row.agent} agent: ${row.undefined}.`;
      return isOfProbe(view) && !items.some((item) => item.views.has("goals")) ? `${row.name} was not probed here.` : null;
    },
  };
  return model;
}

start(runModel, guardsPlot);
