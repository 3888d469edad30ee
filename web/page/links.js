// Which word translates which: lit across the source and every draft, and named in a gloss.

import { byId, element, inLanguage, stepped } from "./dom.js";

const gloss = byId("gloss");
let lit = [];
let pointedAt = null;

export function clearLinks() {
  for (const node of lit) node.classList.remove("linked", "pointed");
  lit = [];
  pointedAt = null;
  gloss.replaceChildren();
}

function placeGloss() {
  if (!pointedAt) return;
  const box = pointedAt.getBoundingClientRect();
  const centred = box.left + (box.width - gloss.offsetWidth) / 2;
  const left = Math.max(8, Math.min(centred, document.documentElement.clientWidth - gloss.offsetWidth - 8));
  gloss.style.left = `${left + scrollX}px`;
  gloss.style.top = `${box.bottom + scrollY + 4}px`;
}

addEventListener("resize", placeGloss);
addEventListener("keydown", ({ key }) => key === "Escape" && clearLinks());
addEventListener("click", ({ target }) => target.closest(".word") || clearLinks());

/** Fill `line` with words that answer to a pointer, a tap and the arrow keys. */
function fillLine(line, words, show) {
  const nodes = words.map((word) => element("span", { className: "word" }, word.trim()));
  line.replaceChildren();
  nodes.forEach((node, index) => line.append(/^\s/.test(words[index]) ? " " : "", node));
  let current = 0;
  const point = (index) => {
    if (index in nodes) show((current = index));
  };
  line.tabIndex = 0;
  line.onpointerover = line.onclick = ({ target }) => point(nodes.indexOf(target));
  line.onpointerout = ({ pointerType }) => pointerType === "mouse" && clearLinks();
  line.onfocus = () => line.matches(":focus-visible") && point(current);
  line.onblur = () => line.contains(pointedAt) && clearLinks();
  line.onkeydown = (event) => {
    const index = stepped(event, line, current, nodes.length);
    if (index === undefined) return;
    event.preventDefault();
    point(index);
  };
  return nodes;
}

/** The links of one verse. Every model numbers the source words alike. */
export class Links {
  #sourceNodes = null;
  #drafts = new Map();

  constructor(sourceLine, source, target) {
    Object.assign(this, { sourceLine, source, target });
  }

  clear() {
    this.#drafts.clear();
  }

  /** Show a model's `sentence` in `line`, in place of any earlier one. */
  add(model, line, sentence) {
    this.#sourceNodes ??= fillLine(this.sourceLine, sentence.source_words, (index) => this.#fromSource(index));
    const draft = { model, ...sentence };
    draft.nodes = fillLine(line, sentence.words, (index) => this.#fromDraft(draft, index));
    for (const index of sentence.doubtful) draft.nodes[index].classList.add("doubtful");
    for (const index of sentence.unknown) this.#sourceNodes[index].classList.add("unknown");
    this.#drafts.set(model, draft);
  }

  #fromSource(index) {
    const drafts = [...this.#drafts.values()];
    const rows = drafts.map((draft) => {
      const notes = [drafts.length > 1 && draft.model.name, draft.unknown.includes(index) && "never seen in training"];
      return row(translationsOf(draft, [index]), this.target, "no linked word", notes);
    });
    this.#light(this.#sourceNodes[index], [index], rows);
  }

  #fromDraft(draft, index) {
    const origins = draft.links.filter(([, to]) => to === index).map(([from]) => from);
    const chance = draft.word_confidence[index];
    const notes = [draft.doubtful.includes(index) && "doubtful", chance >= 0 && `${Math.round(100 * chance)}% likely right`];
    const words = origins.map((origin) => this.#sourceNodes[origin]);
    this.#light(draft.nodes[index], origins, [row(words, this.source, "no linked word", notes)]);
  }

  #light(node, origins, rows) {
    clearLinks();
    const translations = [...this.#drafts.values()].flatMap((draft) => translationsOf(draft, origins));
    lit = [node, ...origins.map((origin) => this.#sourceNodes[origin]), ...translations];
    for (const word of lit) word.classList.add("linked");
    (pointedAt = node).classList.add("pointed");
    gloss.replaceChildren(element("span", { className: "spoken" }, `${node.textContent}: `), ...rows);
    placeGloss();
  }
}

function translationsOf(draft, origins) {
  const linked = new Set(draft.links.filter(([from]) => origins.includes(from)).map(([, to]) => to));
  return draft.nodes.filter((_, index) => linked.has(index));
}

function row(nodes, language, otherwise, notes) {
  const words = nodes.map((node) => node.textContent).join(" ");
  const shown = words ? inLanguage(element("bdi", {}, words), language) : element("i", {}, otherwise);
  return element("div", {}, shown, element("small", {}, notes.filter(Boolean).join(", ")));
}
