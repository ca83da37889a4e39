// Everything from a trace reaches the page through text nodes, never as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}
const el = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const unique = (values) => [...new Set(values)];
const note = (...text) => el("p", { class: "note" }, text);
const step = (label, tone, text) => el("div", { class: "step " + tone }, el("b", {}, label), el("pre", {}, text));

// What is shown lives in the address, so that every screen has a link.
const chosen = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const linkTo = (state) => "#" + new URLSearchParams(Object.entries(state).filter(([, value]) => value));

// `options` are pairs of a value and its words.
function chooser(label, name, options, state) {
  const listed = options.map(([value, text]) => el("option", { value, selected: value === (state[name] ?? "") && "" }, text));
  const onchange = (event) => location.replace(linkTo({ ...state, [name]: event.target.value }));
  return el("label", {}, label, el("select", { id: "choose-" + name, onchange }, listed));
}
