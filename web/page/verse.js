// One verse: its source, each model's draft, the user's translation and the similar verses.

import { showCard } from "./card.js";
import { button, element, hasTouchScreen, inLanguage, typeInto } from "./dom.js";
import { Links } from "./links.js";
import { notify } from "./notices.js";

const NEARLY_THE_SAME = 0.7;

const percent = (share) => Math.round(100 * share);

export class Verse {
  #drafts = new Map(); // each model's section
  #offered = new Set(); // texts that can be had again, so replacing one loses nothing
  #similar = new Map();

  /** `pair` has the source, target, models and translations; `onDone` moves to the next verse. */
  constructor(segment, label, pair, onDone) {
    Object.assign(this, { segment, pair });
    const source = element("p", { className: "source", role: "group", "aria-label": "Source" }, segment.text);
    this.links = new Links(inLanguage(source, pair.source), pair.source, pair.target);
    this.editor = this.#editor(label, onDone);
    this.memory = element("div", { className: "similar" });
    for (const model of pair.models) this.#drafts.set(model, element("section", { className: "draft" }));
    this.node = element(
      "article",
      { className: "verse", "aria-label": label },
      element("h2", {}, element("bdi", {}, label), element("span", { className: "saved" }, "saved")),
      source,
      element("div", { className: "drafts" }, [...this.#drafts.values()]),
      this.editor,
      this.memory,
    );
    this.refresh();
  }

  /** Make room for new drafts. The user's translation stays as it is. */
  clearDrafts() {
    this.links.clear();
    this.#similar.clear();
    this.memory.replaceChildren();
    for (const model of this.pair.models) this.#fill(model, [], element("p", { className: "hint waiting" }, "Translating…"));
  }

  #editor(label, onDone) {
    const editor = element("textarea", {
      className: "mine",
      rows: 1,
      placeholder: "Your translation",
      spellcheck: false, // some browsers check spelling on a remote server
      autocapitalize: "off",
      enterKeyHint: "next",
      "aria-label": `Your translation of ${label}`,
      oninput: () => this.pair.translations.set(this.segment, editor.value),
      onkeydown: (event) => {
        if (event.key !== "Enter" || event.isComposing) return;
        event.preventDefault();
        onDone(this);
      },
    });
    return inLanguage(editor, this.pair.target);
  }

  /** Show the saved translation, which another tab or a twin of this verse may have changed. */
  refresh() {
    const saved = this.pair.translations.get(this.segment);
    if (saved.trim() !== this.editor.value.trim()) this.editor.value = saved;
    this.node.classList.toggle("done", Boolean(saved));
  }

  focus() {
    const draft = this.editor.value ? null : this.node.querySelector(".draft .words");
    (draft ?? this.editor).focus({ preventScroll: true });
    this.node.scrollIntoView({ block: "nearest" });
  }

  showDraft(model, sentence) {
    const line = element("p", { className: "words", role: "group", "aria-label": `Draft by ${model.name}` });
    this.links.add(model, inLanguage(line, this.pair.target), sentence);
    line.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      this.#use(sentence.text);
    });
    const header = [confidence(sentence.confidence), this.#useButton(sentence.text, `the draft by ${model.name}`)];
    this.#fill(model, header, line, this.#restored(sentence.restored), this.#alternatives(sentence));
    for (const verse of sentence.similar) this.#similar.set(verse.source, this.#similar.get(verse.source) ?? verse);
    this.#showSimilar(sentence.similar.length);
  }

  showFailure(model, message, retry) {
    this.#fill(model, [button("Try again", retry, { className: "small" })], element("p", { className: "failure" }, message));
  }

  #fill(model, header, ...content) {
    const label = [element("b", {}, model.engine), " ", model.name];
    const name = button(label, () => showCard(model), { className: "model", title: "About this model" });
    const children = [element("div", { className: "heading" }, name, header), ...content];
    this.#drafts.get(model).replaceChildren(...children.filter(Boolean));
  }

  #useButton(text, what) {
    this.#offered.add(text);
    const properties = { className: "small use", "aria-label": `Use ${what}` };
    return text && button("Use", () => this.#use(text), properties);
  }

  #use(text) {
    const { editor, segment, pair } = this;
    const earlier = editor.value;
    if (hasTouchScreen()) {
      pair.translations.set(segment, text); // without calling up the phone's keyboard
    } else {
      editor.select();
      typeInto(editor, text);
    }
    if (earlier.trim() && !this.#offered.has(earlier)) {
      const actions = { Undo: () => pair.translations.set(segment, earlier) };
      notify(`replaced ${segment.text}`, `Your translation of ${segment.ref || "this line"} was replaced.`, { actions });
    }
  }

  /** Damaged source words that the model mended before it translated them. */
  #restored(changes) {
    const word = (text) => inLanguage(element("bdi", {}, text), this.pair.source);
    const parts = changes.flatMap(([seen, read], index) => [index ? "; " : "Read ", word(seen), " as ", word(read)]);
    return parts.length && element("p", { className: "hint restored" }, parts);
  }

  #alternatives({ text: best, alternatives }) {
    const drafted = wordsOf(best);
    const items = alternatives.map((text, index) => {
      const line = element("span", {}, marked(text, (word) => !drafted.has(word)));
      return element("li", {}, inLanguage(line, this.pair.target), this.#useButton(text, `reading ${index + 2}`));
    });
    return items.length && element("details", {}, element("summary", {}, "Other readings"), element("ul", {}, items));
  }

  #showSimilar(count) {
    if (!count) return;
    const ours = wordsOf(this.segment.text);
    const [closest, ...others] = [...this.#similar.values()]
      .sort((a, b) => b.similarity - a.similarity)
      .slice(0, count)
      .map((verse) => {
        const source = marked(verse.source, (word) => ours.has(word));
        const use = verse.similarity >= NEARLY_THE_SAME && this.#useButton(verse.target, `the translation of ${verse.ref}`);
        return element(
          "div",
          { className: "match" },
          element("p", { className: "hint" }, element("bdi", {}, verse.ref), ` · ${percent(verse.similarity)}% alike `, use),
          inLanguage(element("p", {}, source), this.pair.source),
          inLanguage(element("p", {}, verse.target), this.pair.target),
        );
      });
    const more = element("details", {}, element("summary", {}, "More similar verses"), others);
    this.memory.replaceChildren(closest, ...(others.length ? [more] : []));
  }
}

const pieces = (text) => text.split(/([\p{L}\p{M}]+)/u);
const plain = (word) => word.toLowerCase().replace(/\P{L}/gu, "");
const wordsOf = (text) => new Set(pieces(text).map(plain));

/** The text, with the words that pass a test marked. Case and vowel points do not count. */
function marked(text, test) {
  return pieces(text).map((piece) => (plain(piece) && test(plain(piece)) ? element("mark", {}, piece) : piece));
}

function confidence(share) {
  if (share === null) return null;
  const bar = element("span", { className: "bar" });
  bar.style.setProperty("--share", `${percent(share)}%`);
  const title = "Confidence: the chrF, 0 to 100, that the model expects for this draft";
  const label = element("span", { className: "title" }, "confidence");
  return element("span", { className: "confidence", title }, label, bar, String(percent(share)));
}
