// Playing an HLS video, which the service sends as MP4 clips of a few seconds.

const AHEAD_S = 8;
const KEPT_S = 30;
// A clip begins at the key frame before the time that is asked for.
const PAST_KEY_S = 0.01;

const next = (target, event) => new Promise((done) => target.addEventListener(event, done, { once: true }));

/** Feed the player until it is emptied. `fail` gets the message if the video cannot be played. */
export async function playClips(player, url, start_s, fail) {
  const Source = window.MediaSource ?? window.ManagedMediaSource;
  if (!Source) return queueMicrotask(() => fail("This browser cannot play HLS videos."));
  const source = new Source();
  player.disableRemotePlayback = true; // Safari asks for this.
  const link = (player.src = URL.createObjectURL(source));
  await next(source, "sourceopen");
  URL.revokeObjectURL(link);
  const isOpen = () => source.readyState !== "closed";
  let wake = () => {};
  player.onseeking = () => wake();
  try {
    // The clips from `from_s` to `end_s` have been added.
    let [from_s, end_s, duration_s, buffer] = [Infinity, 0, Infinity, null];
    while (isOpen()) {
      const now_s = player.readyState ? player.currentTime : start_s;
      if (now_s < from_s || now_s > end_s + PAST_KEY_S) from_s = end_s = Math.max(0, Math.min(now_s, duration_s - 1));
      if (end_s >= duration_s || end_s > now_s + AHEAD_S) {
        await new Promise((done) => setTimeout((wake = done), 500));
        continue;
      }
      const reply = await fetch(`${url}&start_s=${end_s + PAST_KEY_S}`);
      if (!reply.ok) throw new Error((await reply.json()).error);
      const [data, type] = [await reply.arrayBuffer(), reply.headers.get("Clip-Type")];
      if (!Source.isTypeSupported(type)) throw new Error("This browser cannot play this file.");
      let lead_s;
      [lead_s, end_s, duration_s] = reply.headers.get("Clip-Times").split(" ").map(Number);
      if (!buffer) {
        source.duration = duration_s;
        buffer = source.addSourceBuffer(type);
        buffer.timestampOffset = -lead_s;
      }
      if (now_s - from_s > 2 * KEPT_S) {
        from_s = now_s - KEPT_S / 2;
        buffer.remove(0, now_s - KEPT_S);
        await next(buffer, "updateend");
      }
      buffer.appendBuffer(data);
      await next(buffer, "updateend");
      if (end_s >= duration_s) source.endOfStream();
    }
  } catch (error) {
    if (isOpen()) fail(error.message);
  }
}
