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

// Readers of one hand of a script often cannot read another, so the toolbar offers them all.
for (const language of [data.source, data.target]) {
  const script = language["data-script"];
  if (!hands[script] || byId(`hand-${script}`)) continue;
  const options = Object.entries(hands[script]).map(([name, subtag]) => new Option(name, subtag));
  const select = make("select", { id: `hand-${script}` }, ...options);
  const code = language.lang;
  select.addEventListener("change", () => {
    language.lang = `${code}-${select.value}`;
    for (const text of document.querySelectorAll(`[data-script=${script}]`)) text.lang = language.lang;
  });
  document.querySelector(".bar").append(make("label", {}, "Script ", select));
}

