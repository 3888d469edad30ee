// The user's own translations in one language pair. Each belongs to a ref and a source text, not
// to a document or a draft, so nothing but the user changes one.

import { load, pathsUnder, save } from "./storage.js";

export class Translations extends EventTarget {
  constructor(pair) {
    super();
    this.root = ["translation", pair];
  }

  /** A segment is {ref, text}. */
  get(segment) {
    return load([...this.root, segment.ref, segment.text])?.text ?? "";
  }

  set(segment, text) {
    const path = [...this.root, segment.ref, segment.text];
    const earlier = load(path);
    save(path, text.trim() ? { text, begun: earlier?.begun ?? Date.now() } : null);
    this.dispatchEvent(new Event("change"));
    if (Boolean(earlier) !== Boolean(text.trim())) this.dispatchEvent(new Event("count"));
  }

  get count() {
    return pathsUnder(this.root).length;
  }

  /** Every segment that has a translation, in the order in which they were begun. */
  segments() {
    return pathsUnder(this.root)
      .map((path) => ({ ref: path[2], text: path[3], begun: load(path)?.begun }))
      .sort((a, b) => a.begun - b.begun);
  }
}
