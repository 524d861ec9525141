// Which files a drop holds, and which of them are a video's sidecars.

import { request } from "./api.js";

export const MOST_FILES = 2000;
const START_BYTES = 8192;

const suffixOf = (path) => /\.[^./]+$/.exec(path)?.[0].toLowerCase() ?? "";

/** Return each file of a drop as `{ path, file }`, those within folders too. It stops past the limit. */
export async function filesOf(transfer) {
  // The browser empties `transfer` as soon as the event's handler waits for anything.
  const items = [...transfer.items].filter(({ kind }) => kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = [];
  const wait = (start) => new Promise(start).catch(() => null);
  async function walk(entry) {
    if (found.length > MOST_FILES || (entry.isDirectory && entry.name.startsWith("."))) return;
    if (entry.isFile) return found.push({ path: entry.fullPath.slice(1), file: await wait((...ends) => entry.file(...ends)) });
    const reader = entry.createReader();
    for (let batch; (batch = await wait((...ends) => reader.readEntries(...ends)))?.length; ) {
      for (const child of batch) await walk(child);
    }
  }
  for (const [entry, file] of items) await (entry?.isDirectory ? walk(entry) : found.push({ path: file.name, file }));
  return found.filter(({ file }) => file);
}

/** Have the service sort files into videos, each with its form's fields, and the names of those left out. */
export async function withSidecars(files, { media_suffixes: media, image_suffixes: images, max_sidecar_bytes: most }) {
  async function described({ path, file }) {
    const isText = ![...media, ...images].includes(suffixOf(path));
    const start = new Uint8Array(await file.slice(0, isText ? START_BYTES : 0).arrayBuffer());
    return { name: path.split("/"), start: btoa(String.fromCharCode(...start)) };
  }
  const body = JSON.stringify({ files: await Promise.all(files.map(described)) });
  const groups = await (await request("v1/group", { method: "POST", body, headers: { "Content-Type": "application/json" } })).json();
  const used = new Set();
  const videos = groups.map(({ video, metadata, found_transcript: transcript }) => {
    const named = [["found_transcript", transcript], ...metadata.map((place) => ["metadata", place])];
    const sidecars = named.filter(([, place]) => place !== null && files[place].file.size <= most);
    for (const place of [video, ...sidecars.map(([, place]) => place)]) used.add(place);
    return { ...files[video], fields: sidecars.map(([name, place]) => [name, files[place].file]) };
  });
  return { videos, leftOut: files.filter(({ file }, place) => !used.has(place) && !file.name.startsWith(".")).map(({ path }) => path) };
}
