// The page of a gate's record: each verdict is an item, and opens its conversation. See lists.js.

function recordModel({ rows, views, items, texts }) {
  const listed = items.map((item) => ({ ...item, views: new Set(item.views), told: () => [item.headline, ...item.lines, item.when] }));

  function open(found, state) {
    const item = found.mine.get(state.case);
    const steps = item.steps?.map(([label, tone, text]) => step(label, tone, texts[text]));
    return [
      el("h2", { tabindex: -1, class: item.tone }, item.headline),
      item.lines.filter(Boolean).map((line) => el("p", {}, line)),
      note(`${item.id}, ${item.when}`),
      steps ?? note("Its conversation was left out to keep the page small. It is in the record."),
    ];
  }

  return {
    rows, views, open, groups: "day, tool or rule", contrasts: {}, itemsOf: () => listed,
    refusal: () => null, context: (row) => row.context, hasGroup: () => true,
  };
}

start(recordModel);
