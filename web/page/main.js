// The workbench: which pair, document and view are open, and what each control does.

import { describeServer, readDocument } from "./api.js";
import { byId, element, hasTouchScreen, inLanguage } from "./dom.js";
import { exportSegments } from "./exporting.js";
import { offerKeyboards } from "./keyboard.js";
import { announced, dismiss, notify } from "./notices.js";
import { Sheet } from "./sheet.js";
import { load, loadDocument, onSavedElsewhere, save, saveDocument } from "./storage.js";
import { Translations } from "./translations.js";

const ALTERNATIVES = 3;
const SIMILAR_VERSES = 3;
const TYPED = "Text";
const NO_DOCUMENT = { name: TYPED, segments: [] };
const EMPTY = {
  text: "Type or paste some text above, one verse a line, or drop a file on this page. It is sent to nobody else.",
  mine: "Use a draft or type your own translation, and it is kept here.",
};

const server = await describeServer().catch((error) => {
  notify("start", error.message, { error: true });
  throw error;
});
const pairs = groupByPair(server);
const sheet = new Sheet(fieldsFor, (page) => view === "text" && save(["page", pair.id], page));
let pair = null;
let opened = NO_DOCUMENT;
let view = "text";

function groupByPair({ models, languages }) {
  const found = new Map();
  for (const model of models) {
    const id = `${model.source}-${model.target}`;
    const [source, target] = [languages[model.source], languages[model.target]];
    if (!found.has(id)) found.set(id, { id, source, target, models: [], translations: new Translations(id) });
    found.get(id).models.push(model);
  }
  return found;
}

function fieldsFor(model) {
  const version = byId("version").value;
  return {
    model: model.name,
    alternatives: ALTERNATIVES,
    similar: byId("similar").checked ? SIMILAR_VERSES : 0,
    pointed: byId("pointed").checked,
    version: model.versions.includes(version) ? version : "",
    glossary: model.honours_glossary ? byId("glossary").value.trim() : "",
  };
}

/** Fill a menu from [label, value] pairs, and hide it when there is nothing to choose. */
function offer(id, choices, wanted) {
  const menu = byId(id);
  menu.replaceChildren(...choices.map(([label, value]) => element("option", { value }, label)));
  menu.selectedIndex = Math.max(0, choices.findIndex(([, value]) => value === wanted));
  menu.parentElement.hidden = choices.length < 2;
}

async function openPair(id) {
  const next = pairs.get(id) ?? pairs.values().next().value;
  opened = (await loadDocument(next.id)) ?? NO_DOCUMENT;
  pair = next;
  byId("pair").value = pair.id;
  const versions = [...new Set(pair.models.flatMap((model) => model.versions))];
  offer("version", versions.map((name) => [name, name]), load(["version", pair.id]));
  byId("pointed").parentElement.hidden = !pair.models.some((model) => model.points);
  byId("source").placeholder = `${pair.source.name}, one verse a line`;
  byId("source").setAttribute("aria-label", `${pair.source.name} text`);
  showHand();
  showTyped();
  showView("text");
}

function showHand() {
  const language = [pair.target, pair.source].find(({ hands }) => Object.keys(hands).length);
  const hands = language?.hands ?? {};
  offer("hand", Object.entries(hands), load(["hand", language?.code]) ?? hands[language?.keyboard?.hand]);
  if (language) language.hand = byId("hand").value;
  byId("hand").onchange = ({ target }) => {
    save(["hand", language.code], target.value);
    language.hand = target.value;
    for (const node of document.querySelectorAll(`[data-language="${language.code}"]`)) inLanguage(node, language);
  };
  inLanguage(byId("source"), pair.source);
  byId("glossary").lang = language ? `${language.code}-${language.hand}` : "";
  offerKeyboards(pair);
}

function showTyped() {
  for (const id of ["source", "glossary"]) {
    const text = load([id, pair.id]) ?? "";
    if (byId(id).value !== text) byId(id).value = text;
  }
  showGlossary();
}

function showGlossary() {
  const count = byId("glossary").value.split("\n").filter((line) => line.trim()).length;
  byId("show-glossary").textContent = count ? `Glossary (${count})` : "Glossary";
  const hasTerms = count || pair.models.some((model) => model.glossary_terms);
  const unable = pair.models.filter((model) => hasTerms && !model.honours_glossary);
  if (!unable.length) return dismiss("glossary");
  notify("glossary", `${unable.map((model) => model.name).join(" and ")} cannot honour a glossary, so its drafts ignore yours.`);
}

function showView(name) {
  view = name;
  const segments = view === "text" ? opened.segments : pair.translations.segments();
  for (const tab of ["text", "mine"]) byId(`show-${tab}`).setAttribute("aria-pressed", tab === view);
  byId("empty").hidden = segments.length > 0;
  byId("empty").textContent = EMPTY[view];
  sheet.show(pair, segments, view === "text" ? (load(["page", pair.id]) ?? 0) : 0);
  showCounts();
}

function showCounts() {
  const tab = (id, name, count) => byId(id).replaceChildren(element("bdi", {}, name), element("small", {}, count.toLocaleString()));
  tab("show-text", opened.name, opened.segments.length);
  tab("show-mine", "My translations", pair.translations.count);
}

let latestOpening = 0;

function openFiles(files) {
  const [into, opening] = [pair, ++latestOpening];
  const name = files[0].name + (files.length > 1 ? ` and ${files.length - 1} more` : "");
  return announced("read", `Reading ${name}…`, async () => {
    let segments = [];
    for (const file of files) {
      if (file.size > server.limits.file_bytes) {
        throw new Error(`${file.name}: larger than the limit of ${server.limits.file_bytes >> 20} MiB; open a part`);
      }
      segments = segments.concat(await readDocument(file, into.source.code));
    }
    if (opening !== latestOpening) return;
    await saveDocument(into.id, { name, segments });
    if (into !== pair) return;
    if (segments[0].text !== opened.segments[0]?.text) save(["page", pair.id], 0);
    opened = { name, segments };
    showView("text");
    if (hasTouchScreen()) byId("bar").scrollIntoView();
  });
}

function translateTyped() {
  const text = byId("source").value;
  return text.trim() ? openFiles([new File([text], TYPED)]) : byId("source").focus();
}

function saveExport(format) {
  const whole = byId("export").querySelector("form").scope.value === "text";
  const segments = whole ? opened.segments : pair.translations.segments();
  const name = whole ? `${opened.name.replace(/\.\w+$/, "")}-draft` : "my-translations";
  const drafts = whole && { ...fieldsFor(pair.models[0]), alternatives: 0 };
  announced("export", "Exporting…", () => exportSegments(pair, segments, name, format, drafts, server.limits.characters));
}

function connectSource() {
  byId("translate").onclick = translateTyped;
  byId("open").onclick = () => byId("file").click();
  byId("file").onchange = ({ target }) => {
    if (target.files.length) openFiles([...target.files]);
    target.value = "";
  };
  for (const id of ["source", "glossary"]) {
    byId(id).oninput = ({ target }) => save([id, pair.id], target.value || null);
    byId(id).onkeydown = (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) translateTyped();
    };
  }
  byId("source").onpaste = (event) => {
    const text = event.clipboardData.getData("text");
    if (text.length <= server.limits.characters) return;
    event.preventDefault(); // a book would make the box crawl, and fill the room for translations
    openFiles([new File([text], "Pasted text")]);
  };
  byId("show-glossary").onclick = ({ target }) => {
    const panel = byId("glossary-panel");
    target.setAttribute("aria-expanded", !(panel.hidden = !panel.hidden));
  };
  byId("glossary").onchange = () => (showGlossary(), sheet.redraft());
}

function connectDropping() {
  const over = (isOver) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", isOver);
    if (event.type === "drop" && event.dataTransfer.files.length) openFiles([...event.dataTransfer.files]);
  };
  addEventListener("dragover", over(true));
  addEventListener("dragleave", over(false));
  addEventListener("drop", over(false));
}

function connectSettings() {
  const names = [...pairs.values()].map(({ id, source, target }) => element("option", { value: id }, `${source.name} → ${target.name}`));
  byId("pair").replaceChildren(...names);
  byId("pair").onchange = ({ target }) => (save(["pair"], target.value), openPair(target.value));
  byId("version").onchange = ({ target }) => (save(["version", pair.id], target.value), sheet.redraft());
  for (const id of ["pointed", "similar"]) {
    byId(id).checked = load([id]) ?? true;
    byId(id).onchange = ({ target }) => (save([id], target.checked), sheet.redraft());
  }
  byId("show-help").onclick = () => byId("help").showModal();
}

function connectTranslations() {
  byId("show-text").onclick = () => showView("text");
  byId("show-mine").onclick = () => showView("mine");
  byId("show-export").onclick = () => {
    byId("export").querySelector("form").scope.value = pair.translations.count ? "mine" : "text";
    byId("export").showModal();
  };
  byId("export").onsubmit = ({ submitter }) => submitter.value && saveExport(submitter.value);
  for (const { translations } of pairs.values()) {
    translations.addEventListener("change", () => sheet.refresh());
    translations.addEventListener("count", showCounts);
  }
  onSavedElsewhere(([kind]) => (kind === "translation" ? (sheet.refresh(), showCounts()) : showTyped()));
}

connectSettings();
await openPair(load(["pair"]));
connectSource();
connectDropping();
connectTranslations();
byId("entry").inert = false;
if (!opened.segments.length) byId("source").focus();
