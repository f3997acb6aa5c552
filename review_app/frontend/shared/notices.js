// What came of the last event. Plain good news goes by itself; all else stays until it is closed, or the next event.

import { h } from "./dom.js";
import { eventButtons } from "./elements.js";

export function noticeList(ui) {
  const notice = (each) => {
    const stays = each.kind !== "done" || each.buttons?.length > 0;
    return h(
      `div.notice.${each.kind}.${stays ? "stays" : ""}`,
      { key: each },
      h("span", null, each.text),
      eventButtons(ui, each.buttons, "small"),
      stays && h("button.close", { type: "button", ariaLabel: "Close this message", onclick: () => ui.dismiss(each) }),
    );
  };
  return h("div.notices", { role: "status" }, ui.notices.map(notice));
}
