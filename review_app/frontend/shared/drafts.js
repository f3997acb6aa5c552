// All that is typed, chosen or marked and not yet sent. It outlives answers, pages and reloads, until it is cleared.

export class Drafts {
  storageKey = `psnoc_drafts${location.pathname}`; // another workspace may come to have this port
  all = JSON.parse(sessionStorage.getItem(this.storageKey) ?? "{}");

  constructor(redraw) {
    this.redraw = redraw;
    addEventListener("pagehide", () => sessionStorage.setItem(this.storageKey, JSON.stringify(this.all)));
  }

  // `owner` names the form and what it belongs to, such as a pair's id. Never a position, or a name that can recur.
  of(...owner) {
    const [key, { all, redraw }] = [JSON.stringify(owner), this];
    return {
      get values() {
        return all[key] ?? {};
      },
      set(changes) {
        all[key] = { ...all[key], ...changes };
        redraw();
      },
      clear() {
        delete all[key];
        redraw();
      },
    };
  }
}
