// A model's card, from the little Markdown that cards use: headings, tables, lists and paragraphs.

import { byId, element } from "./dom.js";

const plain = (text) => text.trim().replace(/\\(.)|`/g, "$1");

function table(lines) {
  const [header, , ...rows] = lines.map((line) => line.slice(2, -2).split(" | ").map(plain));
  const row = (tag) => (cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  return element("table", {}, row("th")(header), rows.map(row("td")));
}

function block(text) {
  const lines = text.split("\n");
  if (text.startsWith("#")) return element(text.startsWith("##") ? "h3" : "h2", {}, plain(text.replace(/^#+/, "")));
  if (text.startsWith("|")) return table(lines);
  if (text.startsWith("- ")) return element("ul", {}, lines.map((line) => element("li", {}, plain(line.slice(2)))));
  return element("p", {}, plain(text));
}

export function showCard(model) {
  byId("card").lastElementChild.replaceChildren(...model.card.trim().split("\n\n").map(block));
  byId("card").showModal();
}
