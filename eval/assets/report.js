const PAGE = 30;
const MAX_DIFF_CELLS = 1e6;
const TOKEN = /[\p{L}\p{M}\p{N}]+|\s+|./gu;
const columns = [...data.references, ...data.systems];
const verses = data.refs.map((_, verse) => verse);
let found = [];
let searchable;

/** Searches ignore case, vowels and accents. */
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").replaceAll("’", "'").toLowerCase();

/** The indices of `words` in a longest subsequence that they share with `others`. */
function sharedInOrder(words, others) {
  const shared = new Set();
  if (words.length * others.length > MAX_DIFF_CELLS) return shared;
  const best = Array.from({ length: words.length + 1 }, () => new Uint16Array(others.length + 1));
  for (let i = words.length - 1; i >= 0; i--) {
    for (let j = others.length - 1; j >= 0; j--) {
      best[i][j] = words[i] === others[j] ? best[i + 1][j + 1] + 1 : Math.max(best[i + 1][j], best[i][j + 1]);
    }
  }
  for (let i = 0, j = 0; i < words.length && j < others.length; ) {
    if (words[i] === others[j]) { shared.add(i++); j++; }
    else if (best[i + 1][j] >= best[i][j + 1]) i++;
    else j++;
  }
  return shared;
}

/** The pieces of `line`, with a mark around each word that `others` lack or have elsewhere. */
function marked(line, others) {
  const wordsOf = (text) => (text.match(TOKEN) ?? []).filter((token) => token.trim());
  const words = wordsOf(line);
  const known = new Set(others.flatMap(wordsOf));
  const inOrder = new Set(others.flatMap((other) => [...sharedInOrder(words, wordsOf(other))]));
  let index = 0;
  return (line.match(TOKEN) ?? []).map((token) => {
    if (!token.trim() || inOrder.has(index++)) return token;
    return make("mark", known.has(token) ? { class: "moved" } : {}, token);
  });
}

function card(verse) {
  const against = byId("against").value;
  const chosen = against === "references" ? data.references : [columns[against]];
  const cell = (column) => {
    const line = column.lines[verse];
    // The chosen text is marked where every system differs from it.
    const others = (chosen.includes(column) ? data.systems : chosen).filter((other) => other !== column);
    const score = column.scores ? ` · ${data.metric.label} ${column.scores[verse]}` : "";
    const content = others.length ? marked(line, others.map((other) => other.lines[verse])) : [line];
    return labelled(column.name + score, data.target, content);
  };
  const source = data.sources ? [labelled("Source", data.source, [data.sources[verse]])] : [];
  const references = data.references.filter((column) => column.lines[verse]).map(cell);
  return make("article", { class: "card" },
    make("h3", {}, data.refs[verse]),
    make("div", { class: "sides" }, ...source, ...references),
    make("div", { class: "sides" }, ...data.systems.map(cell)));
}

const scoresOf = (verse) => data.systems.map((system) => data.metric.sign * system.scores[verse]);
const total = (verse) => scoresOf(verse).reduce((sum, score) => sum + score);
const orders = new Map([
  ["As in the test set", (verse) => verse],
  ["Worst first", total],
  ["Best first", (verse) => -total(verse)],
]);
if (data.systems.length > 1) {
  data.systems.forEach((system, index) => orders.set(`Where ${system.name} leads`, (verse) => {
    const scores = scoresOf(verse);
    const [own] = scores.splice(index, 1);
    return Math.max(...scores) - own;
  }));
}

function matches(query) {
  if (!query) return [...verses];
  searchable ??= verses.map((verse) =>
    plain([data.refs[verse], data.sources?.[verse], ...columns.map((column) => column.lines[verse])].join("\n")));
  return verses.filter((verse) => searchable[verse].includes(query));
}

function showMore() {
  const list = byId("verses");
  list.append(...found.slice(list.children.length, list.children.length + PAGE).map(card));
  byId("more").hidden = list.children.length === found.length;
}

function refresh() {
  const keys = verses.map([...orders.values()][byId("order").value]);
  found = matches(plain(byId("search").value.trim())).sort((a, b) => keys[a] - keys[b]);
  byId("count").textContent = `${found.length.toLocaleString("en")} of ${verses.length.toLocaleString("en")} verses`;
  byId("verses").replaceChildren();
  showMore();
}

if (data.references.length > 1) byId("against").append(new Option("All references", "references"));
byId("against").append(...columns.map((column, index) => new Option(column.name, index)));
byId("order").append(...[...orders.keys()].map((name, index) => new Option(name, index)));
for (const id of ["search", "against", "order"]) byId(id).addEventListener("input", refresh);
byId("more").addEventListener("click", showMore);
refresh();
