// Switching between the collection's facets.

import { call } from "./api.js";
import { $, button, fill, whenChanged } from "./dom.js";
import { act } from "./navigation.js";
import { inView, state } from "./state.js";

/** Load the page anew for another facet, so that nothing of this one's lists or labels is left. */
function switchTo(facet) {
  return act(async () => {
    const card = inView();
    const video = card && (await call("GET", `/videos/${card.number}/facets`)).find(({ name }) => name === facet)?.video;
    // Only "All" is sure to have the video, since each facet has its own queue and labels.
    const place = video ? { view: "all", video } : { view: state.place.view };
    location.assign(`?${new URLSearchParams({ facet })}#${new URLSearchParams(place)}`);
  });
}

export const drawFacets = whenChanged((facets, current) => {
  $("facets").hidden = facets.length < 2;
  const tab = (name) => button(name || "(unnamed)", () => name === current || switchTo(name), { ariaCurrent: String(name === current) });
  fill($("facets"), ...facets.map(tab));
});
