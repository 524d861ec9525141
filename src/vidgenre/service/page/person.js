// Who is at the page: a name that they typed, or else a guest's.

import { call } from "./api.js";
import { $ } from "./dom.js";
import { act, refresh } from "./navigation.js";
import { state, update } from "./state.js";

export function wireName() {
  if (!localStorage.getItem("guest")) localStorage.setItem("guest", `Guest ${Math.random().toString(36).slice(2, 7)}`);
  setName(localStorage.getItem("name") ?? "");
  $("who").onchange = () => {
    const name = $("who").value.trim().replace(/\s+/g, " ");
    $("who").blur();
    act(async () => {
      // A guest takes their labels, their undo and their place in the queue with them.
      if (name && state.who === localStorage.getItem("guest")) await call("PUT", "/name", { name });
      setName(name);
      await refresh();
    }).then(() => ($("who").value = localStorage.getItem("name")));
  };
}

function setName(name) {
  localStorage.setItem("name", name);
  $("who").value = name;
  update({ who: name || localStorage.getItem("guest") });
}
