// Marking a part of a text.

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
