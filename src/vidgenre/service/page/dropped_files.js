// Which files a drop holds, and which of them are a video's sidecars.

export const MOST_FILES = 2000;
// Each in order of trust. An .xml file may be either, and its root tells which.
const TRANSCRIPTS = [".srt", ".vtt", ".ass", ".ssa", ".xml", ".txt"];
const METADATA = [".json", ".xml", ".nfo"];

const suffixOf = (path) => /\.[^./]+$/.exec(path)?.[0].toLowerCase() ?? "";
const stemOf = (path) => path.replace(/\.[^./]+$/, "").normalize().toLowerCase();

/** Return each file of a drop as `{ path, file }`, those within folders too. It stops past the limit. */
export async function filesOf(transfer) {
  // The browser empties `transfer` as soon as the event's handler waits for anything.
  const items = [...transfer.items].filter(({ kind }) => kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = [];
  const wait = (start) => new Promise(start).catch(() => null);
  async function walk(entry) {
    if (found.length > MOST_FILES || entry.name.startsWith(".")) return;
    if (entry.isFile) return found.push({ path: entry.fullPath.slice(1), file: await wait((...ends) => entry.file(...ends)) });
    const reader = entry.createReader();
    for (let batch; (batch = await wait((...ends) => reader.readEntries(...ends)))?.length; ) {
      for (const child of batch) await walk(child);
    }
  }
  for (const [entry, file] of items) await (entry?.isDirectory ? walk(entry) : found.push({ path: file.name, file }));
  return found.filter(({ file }) => file);
}

/** Sort files into videos, each with its form's fields, and the names of those left out. */
export async function withSidecars(files, { media_suffixes: media, image_suffixes: images }) {
  const isText = ({ path }) => [...TRANSCRIPTS, ...METADATA].includes(suffixOf(path));
  const videos = files.filter((one) => media.includes(suffixOf(one.path)) || (files.length === 1 && !isText(one)));
  const owners = new Map(videos.flatMap((video) => [stemOf(video.path), stemOf(`${video.path}.x`)].map((stem) => [stem, video])));
  const sidecars = new Map(videos.map((video) => [video, []]));
  const leftOut = [];
  for (const one of files.filter((each) => !sidecars.has(each))) {
    const stem = stemOf(one.path); // talk.srt, talk.en.srt and talk.info.json all go with talk.mp4.
    const owner = [stem, stemOf(stem), stemOf(stemOf(stem))].map((name) => owners.get(name)).find(Boolean);
    if (owner) sidecars.get(owner).push(one);
    else if (images.includes(suffixOf(one.path))) sidecars.set(one, []);
    else leftOut.push(one.path);
  }
  const sorted = [...sidecars].sort(([a], [b]) => a.path.localeCompare(b.path, "en", { numeric: true }));
  return { leftOut, videos: await Promise.all(sorted.map(async ([video, own]) => ({ ...video, fields: await fieldsOf(own) }))) };
}

async function fieldsOf(sidecars) {
  const fields = [];
  const spoken = async ({ path, file }) => suffixOf(path) !== ".xml" || /<AudioDoc/i.test(await file.slice(0, 8192).text());
  const ofKind = (suffix) => sidecars.filter(({ path }) => suffixOf(path) === suffix).sort((a, b) => a.path.length - b.path.length);
  for (const one of TRANSCRIPTS.flatMap(ofKind)) {
    if (!fields.length && (await spoken(one))) fields.push(["transcript", one.file]);
  }
  for (const one of METADATA.flatMap(ofKind)) {
    const known = { ".json": /\.info\.json$/i.test(one.path), ".xml": !(await spoken(one)), ".nfo": true };
    if (known[suffixOf(one.path)]) fields.push(["metadata", one.file]);
  }
  return fields;
}
