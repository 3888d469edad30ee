const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

/** A new element. Children that are strings become text, never markup. */
function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Text in a language, under a small label. */
function labelled(label, language, content) {
  const text = make("p", { class: "text", ...language });
  for (const part of content) if (part) text.append(part);
  return make("div", {}, make("div", { class: "label" }, label), text);
}
