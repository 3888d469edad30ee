const scales = Object.keys(data.scales);
const storageKey = `targman-form-${data.items[0].id}`;
let answers = {};
let unsaved = false;
try {
  answers = JSON.parse(localStorage.getItem(storageKey)) ?? {};
} catch {
  // Storage is off; the page warns before it is closed with unsaved answers.
}

const answer = (item, field) => answers[`${field}-${item.id}`] ?? "";
const isDone = (item) => scales.every((scale) => answer(item, scale));

function scaleField(item, scale) {
  const [question, labels] = data.scales[scale];
  const choices = labels.map((label, index) => {
    const input = make("input", { type: "radio", name: `${scale}-${item.id}`, value: index + 1 });
    input.checked = answer(item, scale) === input.value;
    return make("label", {}, input, ` ${index + 1} ${label}`);
  });
  const name = make("b", {}, scale[0].toUpperCase() + scale.slice(1));
  return make("fieldset", {}, make("legend", {}, name, `. ${question}`), ...choices);
}

function card(item, index) {
  const texts = [labelled("Source", data.source, [item.source])];
  if (item.reference) texts.push(labelled("A human translation", data.target, [item.reference]));
  texts.push(labelled("Translation to rate", data.target, [item.text]));
  return make("article", { class: "card", id: item.id },
    make("h3", {}, `${index + 1} of ${data.items.length}`),
    make("div", { class: "sides" }, ...texts),
    ...scales.map((scale) => scaleField(item, scale)),
    make("input", {
      type: "text", dir: "auto", name: `comment-${item.id}`, value: answer(item, "comment"),
      placeholder: "Comment (optional)", "aria-label": "Comment",
    }));
}

function showProgress() {
  for (const item of data.items) byId(item.id).classList.toggle("done", isDone(item));
  byId("count").textContent = `${data.items.filter(isDone).length} of ${data.items.length} rated`;
  byId("next").disabled = data.items.every(isDone);
}

/** A quoted cell that a spreadsheet will not run as a formula. */
const cell = (text) => `"${text.trim().replace(/^[=+\-@]/, "'$&").replaceAll('"', '""')}"`;

function save() {
  const fields = [...scales, "comment"];
  const rater = answers.rater ?? "";
  const rows = data.items.map((item) => [item.id, rater, ...fields.map((field) => answer(item, field))]);
  const text = [["id", "rater", ...fields], ...rows].map((row) => `${row.map(cell).join(",")}\r\n`).join("");
  const name = [data.form, ...(rater.match(/[\p{L}\p{N}]+/gu) ?? []), "ratings.csv"].join("-");
  const file = new Blob(["\ufeff", text], { type: "text/csv" });
  make("a", { href: URL.createObjectURL(file), download: name }).click();
  unsaved = false;
}

byId("rater").value = answers.rater ?? "";
byId("items").append(...data.items.map(card));
document.addEventListener("input", ({ target }) => {
  answers[target.name || target.id] = target.value;
  try {
    localStorage.setItem(storageKey, JSON.stringify(answers));
  } catch {
    unsaved = true;
  }
  showProgress();
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
byId("next").addEventListener("click", () => {
  const next = byId(data.items.find((item) => !isDone(item)).id);
  next.querySelector("input").focus();
  next.scrollIntoView({ block: "center" });
});
byId("save").addEventListener("click", save);
showProgress();
