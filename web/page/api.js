// Calls to the server. A failure throws an Error whose message is fit to show.

const BUSY = 429;
const TRIES = 6;

async function call(path, init = {}) {
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(path, init).catch(() => {
      throw new Error("The server does not answer. Is targman serve still running?");
    });
    if (response.ok) return response;
    if (response.status !== BUSY || attempt === TRIES) {
      const { error } = await response.json().catch(() => ({}));
      throw new Error(error ?? `The server answered ${response.status}.`);
    }
    await new Promise((resume) => setTimeout(resume, 500 * attempt));
  }
}

function post(path, fields, signal) {
  const body = JSON.stringify(fields, (_, value) => value?.toWellFormed?.() ?? value);
  return call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body, signal });
}

export const describeServer = async () => (await call("api/models")).json();

export const explain = async (fields, signal) => (await post("api/explain", fields, signal)).json();

export const translate = async (fields) => (await (await post("translate", fields)).json()).translatedText;

export const corpusFile = async (fields) => (await post("api/export", fields)).blob();

export async function readDocument(file, language) {
  const query = new URLSearchParams({ name: file.name, language });
  return (await call(`api/read?${query}`, { method: "POST", body: file })).json();
}
