// The on-screen keyboard. It types into the last field used, and while it shows, so do Latin keys.

import { button, byId, element, inLanguage, stepped, typeInto } from "./dom.js";

const panel = byId("keyboard");
const toggle = byId("show-keyboard");
let languages = []; // of the current pair, those that have a keyboard
let shown = null;
let field = null;

export function offerKeyboards(pair) {
  languages = [pair.source, pair.target].filter((language) => language.keyboard);
  toggle.hidden = !languages.length;
  field = shown = null;
  if (languages.length) draw(languages[0]);
  else show(false);
}

const languageOf = (node) => languages.find(({ code }) => code === node.dataset?.language);
const takesKeys = (node) => node.matches?.("textarea") && (languageOf(node) || node.id === "glossary");

function show(open) {
  panel.hidden = !open;
  toggle.setAttribute("aria-expanded", open);
  toggle.textContent = open ? "Hide keyboard" : "Keyboard";
  if (field) field.inputMode = open ? "none" : ""; // in place of a phone's own
}

/** The last field used, or else the first in view that takes this language. */
function destination() {
  if (field?.isConnected && field.offsetParent) return field;
  const fields = [...document.querySelectorAll(`textarea[data-language="${shown.code}"]`)];
  const chosen = fields.find((node) => node.getBoundingClientRect().top > 0) ?? byId("source");
  chosen.setSelectionRange(chosen.value.length, chosen.value.length);
  return chosen;
}

function key(label, name, act, className = "key") {
  const press = ({ currentTarget }) => {
    const byKeyboard = document.activeElement === currentTarget;
    act(destination());
    if (byKeyboard) currentTarget.focus();
  };
  return button(label, press, { className, tabIndex: -1, title: name, "aria-label": name });
}

function backspace(target) {
  target.focus({ preventScroll: true });
  document.execCommand("delete");
}

function draw(language) {
  if (language === shown) return;
  shown = language;
  const groups = Object.entries(language.keyboard.groups).map(([name, keys]) => {
    const buttons = keys.map(({ text, label, name, latin }) => {
      const face = [inLanguage(element("span", {}, label), language), latin && element("small", { dir: "ltr" }, latin)];
      return key(face, name, (target) => typeInto(target, text));
    });
    return element("div", { className: "keys", role: "group", "aria-label": name }, buttons);
  });
  const space = key("space", "space", (target) => typeInto(target, " "), "key named wide");
  groups[0].append(space, key("del", "backspace", backspace, "key named"));
  panel.replaceChildren(...groups);
  panel.dir = language.direction;
  panel.setAttribute("aria-label", `${language.name} keyboard`);
  panel.querySelector(".key").tabIndex = 0;
}

toggle.onclick = () => show(panel.hidden);
// A pointer must leave the caret where it is.
panel.onmousedown = toggle.onmousedown = (event) => event.preventDefault();

panel.onkeydown = (event) => {
  if (event.key === "Escape") return destination().focus();
  const keys = [...panel.querySelectorAll(".key")];
  const index = stepped(event, panel, keys.indexOf(event.target), keys.length);
  if (index === undefined) return;
  event.preventDefault();
  keys.forEach((node, place) => (node.tabIndex = place === index ? 0 : -1));
  keys[index].focus();
};

addEventListener("keydown", (event) => {
  if (!(event.altKey && !event.ctrlKey && event.code === "KeyK") || toggle.hidden) return;
  event.preventDefault();
  show(panel.hidden);
});

addEventListener("focusin", ({ target }) => {
  if (!languages.length || !takesKeys(target)) return;
  field = target;
  draw(languageOf(target) ?? shown);
  field.inputMode = panel.hidden ? "" : "none";
});

addEventListener("beforeinput", (event) => {
  const language = !panel.hidden && event.inputType === "insertText" && languageOf(event.target);
  const keys = language ? Object.values(language.keyboard.groups).flat() : [];
  const match = keys.find(({ latin }) => latin && latin === event.data);
  if (!match) return;
  event.preventDefault();
  typeInto(event.target, match.text);
});

// Keep the end of the page, and whatever has the focus, clear of the keyboard.
new ResizeObserver(() => {
  document.documentElement.style.setProperty("--keyboard-height", `${panel.offsetHeight}px`);
  if (!panel.hidden && field === document.activeElement) field.scrollIntoView({ block: "nearest" });
}).observe(panel);
