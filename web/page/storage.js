// What the browser keeps. What the user types goes to localStorage, which is written at once.
// Opened documents go to IndexedDB, where a whole Bible cannot crowd that out.

import { dismiss, notify } from "./notices.js";

const PREFIX = "targman:";
const unsaved = new Map(); // what the browser refused; null is a removal
const keyOf = (path) => PREFIX + JSON.stringify(path);
const pathOf = (key) => JSON.parse(key.slice(PREFIX.length));

function attempt(action, otherwise) {
  try {
    return action();
  } catch {
    return otherwise;
  }
}

/** The value at a path such as ["glossary", "en-syr"], or null. */
export function load(path) {
  const key = keyOf(path);
  return unsaved.has(key) ? unsaved.get(key) : attempt(() => JSON.parse(localStorage.getItem(key)), null);
}

/** Keep a value, or remove it with null. Each path is its own item, so tabs never undo each other. */
export function save(path, value) {
  unsaved.set(keyOf(path), value);
  for (const [key, waiting] of unsaved) {
    attempt(() => {
      if (waiting === null) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(waiting));
      unsaved.delete(key);
    });
  }
  if (!unsaved.size) return dismiss("storage");
  const message = "The browser’s storage is full or blocked, so your latest changes last only while this tab is open. Export them.";
  notify("storage", message, { error: true });
}

/** The saved paths that begin with these parts. */
export function pathsUnder(start) {
  const beginning = keyOf(start).slice(0, -1) + ",";
  const keys = new Set([...attempt(() => Object.keys(localStorage), []), ...unsaved.keys()]);
  return [...keys].filter((key) => key.startsWith(beginning) && unsaved.get(key) !== null).map(pathOf);
}

/** Call `listener(path)` when another tab saves something. */
export function onSavedElsewhere(listener) {
  addEventListener("storage", ({ key }) => key?.startsWith(PREFIX) && listener(pathOf(key)));
}

addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

function withDocuments(mode, request) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("targman", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("documents");
    opening.onerror = reject;
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("documents", mode);
      const answer = request(transaction.objectStore("documents"));
      transaction.oncomplete = () => resolve(answer.result);
      transaction.onabort = reject;
      opening.result.close();
    };
  }).catch(() => undefined); // the document is only a copy of the user's file or typed text
}

export const loadDocument = (pair) => withDocuments("readonly", (store) => store.get(pair));

export const saveDocument = (pair, value) => withDocuments("readwrite", (store) => store.put(value, pair));
