// A page that says what to do.

import { h } from "../shared/dom.js";
import { command, estimateBox, eventButtons } from "../shared/elements.js";

export function messagePage(data, ui) {
  return h(
    "div.message",
    null,
    h("h1", null, data.title),
    h("p", null, data.text),
    data.audit?.judged > 0 && h("div.box", null, estimateBox(data.audit)),
    h("div.row.wrapping", null, eventButtons(ui, data.buttons, "", "primary")),
    data.command && h("div.muted", null, "In a terminal:", command(data.command)),
  );
}
