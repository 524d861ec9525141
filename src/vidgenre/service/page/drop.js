// Tagging a file that is dropped on the page, or chosen.

import { request } from "./api.js";
import { $, fill, make, score } from "./dom.js";
import { explain } from "./evidence.js";

let latest = null;

export function acceptFiles() {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const hover = (on) => document.body.classList.toggle("dropping", on);
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    hover(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || hover(false));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    hover(false);
    tag([...event.dataTransfer.files]);
  });
  $("choose-file").onclick = () => $("file").click();
  $("file").onchange = () => {
    tag([...$("file").files]);
    $("file").value = "";
  };
}

async function tag(files) {
  if (!files.length) return;
  latest = files;
  $("dropped-name").textContent = files.length > 1 ? `${files.length} files` : files[0].name;
  const waiting = make("p", { className: "quiet" }, "Tagging…");
  fill($("dropped-result"), waiting);
  if (!$("dropped").open) $("dropped").showModal();
  for (const file of files) {
    const parts = await result(file);
    if (latest !== files || !$("dropped").open) return;
    waiting.before(...[files.length > 1 && make("h2", {}, file.name), ...parts].filter(Boolean));
  }
  waiting.remove();
}

async function result(file) {
  const body = new FormData();
  body.append("video", file);
  try {
    const record = await (await request("v1/tag", { method: "POST", body })).json();
    const best = Object.entries(record.scores).sort((a, b) => b[1] - a[1]).slice(0, 5);
    return [
      ...best.map(([genre, probability]) => score("div", genre, probability)),
      record.error && make("p", {}, record.error),
      ...explain(record),
    ];
  } catch (error) {
    return [make("p", { role: "alert" }, error.message)];
  }
}
