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

// A checker does not say what it went by, so this marks the sentence that has most of the goal's words and word pairs.
function withClosest(text, goal) {
  const phrases = (from) => (from.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).flatMap((word, at, words) => [word, `${words[at - 1]} ${word}`]);
  const wanted = new Set(phrases(goal));
  const sentences = [...new Intl.Segmenter("en", { granularity: "sentence" }).segment(text)].map((one) => one.segment);
  const shared = sentences.map((sentence) => unique(phrases(sentence)).filter((one) => wanted.has(one)).length);
  const best = shared.indexOf(Math.max(1, ...shared));
  return sentences.map((sentence, at) => (at === best ? el("mark", {}, sentence) : sentence));
}

// Marks the words of a text that its counterpart does not have in the same order, and strikes out those that are gone.
function withChange(text, other) {
  const [mine, theirs] = [text, other].map((one) => one.match(/\w+|\W/gu) ?? []);
  let [head, tail] = [0, 0];
  while (head < mine.length && mine[head] === theirs[head]) head++;
  while (tail < Math.min(mine.length, theirs.length) - head && mine.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const [a, b] = [mine, theirs].map((words) => words.slice(head, words.length - tail));
  const common = a.length * b.length < 1e6 ? commonPlaces(a, b) : [];
  const marked = [];
  let [i, j] = [0, 0];
  for (const [nextI, nextJ] of [...common, [a.length, b.length]]) {
    if (a[nextI] === " " && nextI > i) continue; // a blank that the two happen to share does not end a change
    const [added, gone] = [a.slice(i, nextI).join(""), b.slice(j, nextJ).join("")];
    marked.push(added ? el("mark", {}, added) : gone && el("del", {}, gone), a[nextI]);
    [i, j] = [nextI + 1, nextJ + 1];
  }
  return [mine.slice(0, head).join(""), marked, mine.slice(mine.length - tail).join("")];
}

// The pairs of places in a longest sequence that two lists have in common.
function commonPlaces(a, b) {
  const lengths = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--)
    for (let j = b.length - 1; j >= 0; j--)
      lengths[i][j] = a[i] === b[j] ? lengths[i + 1][j + 1] + 1 : Math.max(lengths[i + 1][j], lengths[i][j + 1]);
  const places = [];
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) places.push([i++, j++]);
    else if (lengths[i + 1][j] >= lengths[i][j + 1]) i++;
    else j++;
  }
  return places;
}
