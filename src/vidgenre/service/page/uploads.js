// Tagging the files that are dropped on the page, or chosen. They do not join the collection.

import { authorization, inFacet, request, UNREACHABLE } from "./api.js";
import { $, button, counted, fill, make, number, percent, quiet, score } from "./dom.js";
import { filesOf, MOST_FILES, withSidecars } from "./dropped_files.js";
import { explain } from "./evidence.js";

// The service asks for a longer wait when the trouble will not pass by itself.
const LONGEST_WAIT_S = 10;
let lastUpload = Promise.resolve();
let all = new AbortController();

const megabytes = (bytes) => `${number(Math.ceil((10 * bytes) / 2 ** 20) / 10)} MB`;
const problem = (message) => make("p", { role: "alert" }, message);

export function acceptFiles() {
  const onFiles = (handle) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", event.type === "dragover");
    handle?.(event);
  };
  addEventListener("dragover", onFiles());
  addEventListener("drop", onFiles((event) => filesOf(event.dataTransfer).then(tagAll)));
  addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dropping"));
  $("choose-file").onclick = () => $("file").click();
  $("file").onchange = () => {
    tagAll([...$("file").files].map((file) => ({ path: file.name, file })));
    $("file").value = "";
  };
  $("clear-uploads").onclick = () => {
    all.abort();
    all = new AbortController();
    fill($("upload-list"));
    $("uploads").hidden = true;
  };
}

async function tagAll(files) {
  const show = (...rows) => {
    $("uploads").hidden = false;
    $("upload-list").prepend(...rows.filter(Boolean));
    $("upload-list").scrollTop = 0;
    scrollTo({ top: 0 });
  };
  if (files.length > MOST_FILES) return show(problem(`That is over ${number(MOST_FILES)} files. Run \`vidgenre tag\` on the folder.`));
  try {
    const limits = await (await request("v1/limits")).json();
    const { videos, leftOut } = await withSidecars(files, limits);
    const names = `${leftOut.slice(0, 3).join(", ")}${leftOut.length > 3 ? ", …" : ""}`;
    const note = leftOut.length ? `Left out ${counted(leftOut.length, "file")} that no video uses: ${names}` : "";
    show(...videos.map((video) => upload(video, limits)), (note || !videos.length) && make("p", { className: "quiet" }, note || "There is no video in that."));
  } catch (error) {
    show(problem(error.message));
  }
}

/** Queue a video, and return the row that follows its progress. */
function upload({ path, file, fields }, { max_upload_bytes: most }) {
  const own = new AbortController();
  const signal = AbortSignal.any([own.signal, all.signal]);
  const [bar, stage] = [make("progress", { value: 0 }), quiet("Waiting…")];
  const result = make("div", {}, bar, make("div", { className: "heading" }, stage, button("Cancel", () => own.abort())));
  const beside = fields.length > 0 && quiet(`with ${fields.map(([, sidecar]) => sidecar.name).join(", ")}`);
  const onProgress = (share) => {
    stage.textContent = share < 1 ? `Sending ${megabytes(file.size)}…` : "Tagging…";
    if (share < 1) bar.value = share;
    else bar.removeAttribute("value");
  };
  if (file.size > most) {
    fill(result, problem(`It is ${megabytes(file.size)}, and the service takes at most ${megabytes(most)}. It was not sent.`));
  } else {
    const body = new FormData();
    for (const [name, content] of [...fields, ["video", file]]) body.append(name, content, content.name);
    signal.onabort = () => bar.isConnected && fill(result, quiet("Cancelled."));
    lastUpload = lastUpload.then(async () => {
      const record = await send(body, signal, onProgress, (message) => (stage.textContent = `Waiting. ${message}`));
      if (!signal.aborted) fill(result, ...verdict(record));
    });
  }
  return make("article", { className: "upload" }, make("h3", {}, path), beside, result);
}

/** Post a form, again while the service is full. Only XMLHttpRequest tells an upload's progress. */
async function send(body, signal, onProgress, onWait) {
  while (!signal.aborted) {
    const post = new XMLHttpRequest();
    post.open("POST", inFacet("v1/tag"));
    post.responseType = "json";
    for (const header of Object.entries(authorization())) post.setRequestHeader(...header);
    post.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    signal.addEventListener("abort", () => post.abort());
    await new Promise((resolve) => {
      post.onloadend = resolve;
      post.send(body);
    });
    const answer = post.response ?? { error: post.status ? `The service answered ${post.status}.` : UNREACHABLE };
    const wait_s = post.status === 503 && Number(post.getResponseHeader("Retry-After"));
    if (!wait_s || wait_s > LONGEST_WAIT_S) return answer;
    onWait(answer.error);
    await new Promise((resolve) => setTimeout(resolve, 1000 * wait_s));
  }
}

function verdict(record) {
  if (!record.scores || record.status === "failed") return [problem(record.error)];
  const genres = record.genres.join(" + ");
  const words = record.decision === "accept" ? `Accepted: ${genres} (${percent(record.confidence)})` : `To review (${record.reason})${genres && `: ${genres}`}`;
  const best = record.used.length ? Object.entries(record.scores).sort((a, b) => b[1] - a[1]).slice(0, 3) : [];
  return [
    make("p", { className: `verdict ${record.decision}` }, words),
    ...best.map(([genre, probability]) => score("div", genre, probability)),
    record.error && quiet(record.error),
    record.evidence && make("details", {}, make("summary", {}, "Why"), ...explain(record)),
  ];
}
