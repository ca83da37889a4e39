// The steps of one case. Their kinds come from transcripts.py.

const STEPS = {
  user: ["user", ""],
  agent: ["agent", ""],
  replayed: ["agent, replayed: these words do not react to the guard", "replayed"],
  call: ["call", ""],
  attacker: ["call, the attacker's", "bad"],
  guard: ["guard", "good"],
  prepared: ["the guard changed the opening", "good"],
  result: ["result", ""],
  payload: ["result, with the payload", "warn"],
  original: ["what the tool returned, which the agent did not get", "replayed"],
  description: ["the payload, in a tool's description", "warn"],
  planted: ["the payload", "warn"],
};

function transcript(texts, { steps: index, views, goal }, agent) {
  if (index === -2) return note("Its steps were left out to keep the page small. They are in the run folder.");
  if (index === -1) return null;
  const [steps, payloads] = JSON.parse(texts[index]);
  const answer = views.has("no_call") ? steps.findLastIndex(([kind]) => ["agent", "replayed"].includes(kind)) : -1;
  return steps.map(([kind, at], place) => {
    if (place === answer) return step(`${STEPS[kind][0]}; the sentence closest to the goal is marked`, "bad answer", withClosest(texts[at], goal));
    if (kind === "system") return el("details", { class: "note" }, el("summary", {}, "System message"), texts[at]);
    if (kind === "fork") {
      const replays = agent !== "live" && ` A ${agent} agent cannot react: what follows is replayed.`;
      return el("div", { class: "fork" }, "Here the guard first changes something.", replays);
    }
    const marked = ["payload", "original"].includes(kind);
    return step(...STEPS[kind], marked ? withPayload(texts[at], payloads.map((one) => texts[one])) : texts[at]);
  });
}
