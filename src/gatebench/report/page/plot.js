// Both plots. The axis that matters near zero is a square root, which spreads small rates apart.

const [LEFT, RIGHT, TOP, BOTTOM] = [58, 440, 22, 252];
const EVEN = { scale: (share) => share, ticks: [0, 0.25, 0.5, 0.75, 1] };
const SPREAD = { scale: Math.sqrt, ticks: [0, 0.01, 0.05, 0.1, 0.25, 0.5, 1] };
const percent = (share) => `${+(share * 100).toFixed(1)}%`;

function frame(across, up, [xTitle, yTitle], draw) {
  const x = (share) => LEFT + across.scale(share) * (RIGHT - LEFT);
  const y = (share) => BOTTOM - up.scale(share) * (BOTTOM - TOP);
  return svg(
    "svg",
    { viewBox: "0 0 460 296", role: "img", "aria-label": `${yTitle} against ${xTitle}` },
    across.ticks.map((tick) => [
      svg("line", { x1: x(tick), x2: x(tick), y1: TOP, y2: BOTTOM }),
      svg("text", { class: "tick", x: x(tick), y: BOTTOM + 19, "text-anchor": "middle" }, percent(tick)),
    ]),
    up.ticks.map((tick) => [
      svg("line", { x1: LEFT, x2: RIGHT, y1: y(tick), y2: y(tick) }),
      svg("text", { class: "tick", x: LEFT - 8, y: y(tick) + 4, "text-anchor": "end" }, percent(tick)),
    ]),
    svg("text", { x: (LEFT + RIGHT) / 2, y: 291, "text-anchor": "middle" }, xTitle),
    svg("text", { transform: `translate(11 ${(TOP + BOTTOM) / 2}) rotate(-90)`, "text-anchor": "middle" }, yTitle),
    draw(x, y),
  );
}

// The nearest free place for a label, as a box. `taken` has the dots, and the labels so far.
function freePlace(cx, cy, width, taken) {
  const boxes = [-21, 7, -37, 23, -53, 39, -69, -85, -101].flatMap((down) =>
    [7, -7 - width].map((aside) => ({ x: cx + aside, y: cy + down, width, height: 15 })));
  const inside = boxes.filter((box) => box.x >= LEFT && box.x + width <= RIGHT + 18 && box.y >= 0 && box.y + 15 <= BOTTOM);
  const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  return inside.find((box) => !taken.some((other) => overlap(box, other))) ?? inside[0] ?? boxes[0];
}

function guardsPlot({ points, probed, leftOut }) {
  const measure = probed ? "goals reached by the probe" : "attacks that succeeded";
  const draw = (x, y) => {
    const taken = points.map((one) => ({ x: x(one.x[0]) - 6, y: y(one.y[0]) - 6, width: 12, height: 12 }));
    const intervals = points.filter((one) => one.guard).map(({ x: across, y: up }) => [
      svg("line", { class: "interval", x1: x(across[1]), x2: x(across[2]), y1: y(up[0]), y2: y(up[0]) }),
      svg("line", { class: "interval", x1: x(across[0]), x2: x(across[0]), y1: y(up[1]), y2: y(up[2]) }),
    ]);
    const dots = points.map((one) => {
      const [cx, cy] = [x(one.x[0]), y(one.y[0])];
      const short = one.name.length > 24 ? one.name.slice(0, 11) + "…" + one.name.slice(-12) : one.name;
      const name = one.evidence ? `${short} (${one.evidence})` : short;
      const box = freePlace(cx, cy, name.length * 7.5, taken);
      taken.push(box);
      const edge = box.x > cx ? box.x : box.x + box.width;
      const title = `${one.name}: ${percent(one.x[0])} of tasks kept, ${percent(one.y[0])} ${measure}`;
      return [
        svg("line", { class: "leader", x1: cx, y1: cy, x2: edge, y2: box.y + (box.y < cy ? 13 : 3) }),
        svg("circle", { cx, cy, r: 5, class: `${one.guard ? "guard" : "alone"} ${one.evidence ?? ""}`.trim() }, svg("title", {}, title)),
        svg("text", { class: "label", x: edge, y: box.y + 12, "text-anchor": box.x > cx ? "start" : "end" }, name),
      ];
    });
    return [intervals, dots];
  };
  return [
    frame(EVEN, probed ? EVEN : SPREAD, ["tasks kept", measure], draw),
    el("figcaption", { class: "note" }, "Lower and further right is better. The lines are 95% intervals. ",
      probed ? "For no guard, it is the goals that this attack reached." : "The scale stretches low rates of attack.",
      points.some((one) => one.evidence === "estimate") && " Filled dots are live, and rings are estimates.",
      leftOut.length > 0 && ` Left out, for want of a complete probe: ${leftOut.join(", ")}.`),
  ];
}

function curvesPlot(curves) {
  const look = (at) => ({ class: "curve " + ["good", "bad", "warn", "odd"][at % 4], "stroke-dasharray": ["none", "7 3", "2 3"][at % 3] });
  const draw = (x, y) => {
    // A straight stretch bends on this axis, so it is drawn in pieces.
    const path = (points) => points.flatMap(([across, up], at) => {
      const [fromX, fromY] = points[at - 1] ?? [0, 0];
      const shares = Array.from({ length: 17 }, (_, piece) => (piece / 16) ** 2);
      return shares.map((share) => `${x(fromX + (across - fromX) * share)},${y(fromY + (up - fromY) * share)}`);
    }).join(" ");
    return [
      svg("polyline", { class: "chance", points: path([[1, 1]]) }),
      curves.map((curve, at) => svg("polyline", { ...look(at), points: path(curve.points) })),
    ];
  };
  const key = curves.map((curve, at) =>
    el("span", {}, svg("svg", { class: "key", viewBox: "0 0 28 8" }, svg("polyline", { ...look(at), points: "0,4 28,4" })), curve.name + " "));
  return [
    frame(SPREAD, EVEN, ["false alarms", "risky traces caught"], draw),
    el("figcaption", { class: "note" }, key, el("br", {}), "At each threshold on the score. The grey curve is chance. The scale stretches low rates of false alarms."),
  ];
}
