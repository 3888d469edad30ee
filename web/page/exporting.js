// Saving verses as a corpus file. The server writes it, with the code that training reads it by.

import { corpusFile, translate } from "./api.js";
import { element } from "./dom.js";
import { notify } from "./notices.js";

const LINES_A_REQUEST = 200;

/** Save `segments` with the user's translations. With `draftFields`, drafts fill the gaps. */
export async function exportSegments(pair, segments, name, format, draftFields, mostCharacters) {
  const languages = { source: pair.source.code, target: pair.target.code };
  const rows = segments.map((segment) => [segment.ref, segment.text, pair.translations.get(segment)]);
  const gaps = draftFields ? rows.filter(([, , translation]) => !translation) : [];
  let done = 0;
  for (const batch of batches(gaps, mostCharacters)) {
    if (done) notify("export", `Translating: ${done.toLocaleString()} of ${gaps.length.toLocaleString()}…`);
    const drafts = await translate({ ...draftFields, ...languages, q: batch.map(([, text]) => text) });
    batch.forEach((row, index) => (row[2] = drafts[index]));
    done += batch.length;
  }
  const href = URL.createObjectURL(await corpusFile({ ...languages, format, rows }));
  element("a", { href, download: `${name}.${pair.id}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function* batches(rows, mostCharacters) {
  let batch = [];
  let size = 0;
  for (const row of rows) {
    if (batch.length === LINES_A_REQUEST || (batch.length && size + row[1].length > mostCharacters)) {
      yield batch;
      [batch, size] = [[], 0];
    }
    batch.push(row);
    size += row[1].length;
  }
  if (batch.length) yield batch;
}
