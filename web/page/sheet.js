// The verses of a document, a page at a time. Only the page in view is translated.

import { explain } from "./api.js";
import { byId, element } from "./dom.js";
import { clearLinks } from "./links.js";
import { Verse } from "./verse.js";

const VERSES_A_PAGE = 20;
const VERSES_A_REQUEST = 5;

export class Sheet {
  #verses = [];
  #requests = new AbortController();

  /** `fieldsFor(model)` gives a request's options, and `onTurn(page)` hears of each new page. */
  constructor(fieldsFor, onTurn) {
    Object.assign(this, { fieldsFor, onTurn });
    byId("page").onchange = ({ target }) => this.#turn(target.selectedIndex);
    byId("previous").onclick = () => this.#turn(this.page - 1);
    byId("next").onclick = () => this.#turn(this.page + 1);
    byId("more").onclick = () => this.#readOn();
  }

  show(pair, segments, page = 0) {
    Object.assign(this, { pair, segments, pages: Math.ceil(segments.length / VERSES_A_PAGE) });
    const options = Array.from({ length: this.pages }, (_, number) => {
      const first = number * VERSES_A_PAGE;
      const last = Math.min(first + VERSES_A_PAGE, segments.length) - 1;
      return element("option", {}, `${this.#label(first)} – ${this.#label(last)}`);
    });
    byId("page").replaceChildren(...options);
    byId("pager").hidden = this.pages < 2;
    this.#draw(page);
  }

  /** Ask every model for its drafts again. */
  redraft() {
    this.#requests.abort();
    this.#requests = new AbortController();
    clearLinks();
    for (const verse of this.#verses) verse.clearDrafts();
    for (const model of this.pair.models) this.#draft(model, this.#verses, this.#requests.signal);
  }

  /** Bring the user's translations up to date, without touching the drafts. */
  refresh() {
    for (const verse of this.#verses) verse.refresh();
  }

  #label(index) {
    return this.segments[index].ref || String(index + 1);
  }

  #turn(page) {
    this.#draw(page);
    this.onTurn(this.page);
    this.#verses[0].node.scrollIntoView();
  }

  #readOn() {
    if (this.page + 1 === this.pages) return byId("show-export").focus();
    this.#turn(this.page + 1);
    this.#verses[0].focus();
  }

  #draw(page) {
    this.page = Math.max(0, Math.min(page, this.pages - 1));
    byId("page").selectedIndex = this.page;
    byId("previous").disabled = this.page === 0;
    byId("next").disabled = byId("more").hidden = this.page + 1 >= this.pages;
    const first = this.page * VERSES_A_PAGE;
    const onDone = (verse) => {
      const next = this.#verses[this.#verses.indexOf(verse) + 1];
      return next ? next.focus() : this.#readOn();
    };
    this.#verses = this.segments
      .slice(first, first + VERSES_A_PAGE)
      .map((segment, index) => new Verse(segment, this.#label(first + index), this.pair, onDone));
    byId("verses").replaceChildren(...this.#verses.map((verse) => verse.node));
    this.redraft();
  }

  async #draft(model, verses, signal) {
    for (let start = 0; start < verses.length && !signal.aborted; start += VERSES_A_REQUEST) {
      const some = verses.slice(start, start + VERSES_A_REQUEST);
      try {
        const q = some.map((verse) => verse.segment.text);
        const sentences = await explain({ ...this.fieldsFor(model), q }, signal);
        some.forEach((verse, index) => verse.showDraft(model, sentences[index]));
      } catch (error) {
        if (signal.aborted) return;
        const retry = () => this.#draft(model, verses, signal);
        for (const verse of some) verse.showFailure(model, error.message, retry);
      }
    }
  }
}
