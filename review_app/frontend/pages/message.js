// A page that says what to do.

import { h } from "../shared/dom.js";
import { button, command, estimateBox } from "../shared/elements.js";

export function messagePage(data, ui) {
  const act = (event) => ui.send(event.to ? { ...event, to: ui.addressOf(event.to) } : event);
  const buttons = data.buttons.map(({ label, key, ...event }, place) =>
    button(label, key, () => act(event), { kind: place ? "" : "primary" }),
  );
  return h(
    "div.message",
    null,
    h("h1", null, data.title),
    h("p", null, data.text),
    data.audit?.judged > 0 && h("div.box", null, estimateBox(data.audit)),
    h("div.row.wrapping", null, buttons),
    data.command && h("div.muted", null, "In a terminal:", command(data.command)),
  );
}
