// Building the page. Text only ever enters it as text nodes.

export const byId = (id) => document.getElementById(id);

/** An element. Names with a hyphen, and `role`, are attributes; the rest are properties. */
export function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role") node.setAttribute(name, value);
    else node[name] = value;
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function button(label, onclick, properties = {}) {
  return element("button", { onclick, ...properties }, label);
}

/** Give a node the direction, font and letter forms of a language. */
export function inLanguage(node, language) {
  node.lang = language.hand ? `${language.code}-${language.hand}` : language.code;
  node.dir = language.direction;
  node.dataset.language = language.code;
  node.dataset.script = language.script;
  node.classList.add("text");
  return node;
}

/** Type over a field's selection, as a step that the browser can undo. */
export function typeInto(field, text) {
  field.focus({ preventScroll: true });
  if (!document.execCommand("insertText", false, text)) {
    field.setRangeText(text, field.selectionStart, field.selectionEnd, "end");
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

/** The index that an arrow key, Home or End moves to in a row of items; undefined for other keys. */
export function stepped(event, row, index, count) {
  if (event.altKey || event.ctrlKey || event.metaKey) return undefined;
  const right = getComputedStyle(row).direction === "rtl" ? -1 : 1;
  const moves = { ArrowRight: index + right, ArrowLeft: index - right, Home: 0, End: count - 1 };
  return event.key in moves ? Math.max(0, Math.min(count - 1, moves[event.key])) : undefined;
}

export const hasTouchScreen = () => matchMedia("(pointer: coarse)").matches;
