// Messages above the keyboard. A later one on the same topic replaces the earlier.

import { button, byId, element } from "./dom.js";

const shown = new Map();

export function dismiss(topic) {
  shown.get(topic)?.remove();
  shown.delete(topic);
}

/** `actions` maps a button's label to what it does. */
export function notify(topic, message, { error = false, actions = {} } = {}) {
  dismiss(topic);
  const buttons = Object.entries({ ...actions, Dismiss: () => {} }).map(([label, act]) =>
    button(label, () => (dismiss(topic), act()), { className: "quiet" }),
  );
  const className = error ? "notice error" : "notice";
  shown.set(topic, element("div", { className }, element("span", {}, message), buttons));
  byId("notices").append(shown.get(topic));
}

/** Run a slow task under a message, and report its failure in that message's place. */
export async function announced(topic, message, task) {
  const timer = setTimeout(() => notify(topic, message), 300);
  try {
    await task();
    dismiss(topic);
  } catch (error) {
    notify(topic, error.message, { error: true });
  } finally {
    clearTimeout(timer);
  }
}
