// Draws what Python sends, and sends back what the user does.
//
// A verdict names the pair that its button was drawn with. From one event until its answer has been painted, and for
// a moment after, no verdict is taken. So quick presses are dropped; they never land on a pair that nobody saw.
// An event is sent again until it is answered, and its token makes it count once.

import { galleryPage } from "./pages/gallery.js";
import { groupsPage } from "./pages/groups.js";
import { inspectPage } from "./pages/inspect.js";
import { messagePage } from "./pages/message.js";
import { overviewPage } from "./pages/overview.js";
import { resultsPage } from "./pages/results.js";
import { startPage } from "./pages/start.js";
import { teachPage } from "./pages/teach.js";
import { trainPage } from "./pages/train.js";
import { tryPage } from "./pages/try.js";
import { dialogOf } from "./shared/dialogs.js";
import { h, patch } from "./shared/dom.js";
import { header } from "./shared/header.js";
import { isBusy } from "./shared/jobs.js";
import { shortcutOf, takesKeys } from "./shared/keys.js";
import { nameOfTab, randomName, rememberedReviewer, rememberReviewer } from "./shared/tab.js";
import { download } from "./shared/transfer.js";

const PAGES = {
  message: messagePage,
  start: startPage,
  teach: teachPage,
  try: tryPage,
  train: trainPage,
  inspect: inspectPage,
  gallery: galleryPage,
  groups: groupsPage,
  overview: overviewPage,
  results: resultsPage,
};
const MS_TO_NOTICE_A_PICTURE = 150;
const MS_TO_WAIT_FOR_AN_ANSWER = 8000;
const MS_BETWEEN_TYPED_KEYS = 1500;
const SLOW_BYTES_PER_MS = 100; // so that a large upload is not sent again while it is on its way
const MS_BETWEEN_LOOKS = { captioning: 500, busy: 1000, idle: 4000, claim: 30000 };
const NO_ANSWER =
  "No answer yet. It is sent again until there is one, and counts once. Other keys do not count meanwhile.";
const ONLY_LOOKING = ["look", "zoom", "browse", "open-group", "open-word", "open-crop"];

const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
const addressNow = () => Object.fromEntries(new URLSearchParams(location.search));

class Panel {
  root = h("div.panel", null, h("div"));
  tab = nameOfTab();
  reviewer = rememberedReviewer();
  data = null;
  local = {}; // what is typed or selected on this page
  dialog = null;
  notices = [];
  awaited = null; // the event that has no answer yet
  paintedAt = Infinity;
  pressedAt = 0;
  mutedUntil = 0;

  constructor() {
    this.root.addEventListener("click", (event) => this.onClick(event), true);
    this.root.addEventListener("mousedown", (event) => {
      if (event.detail > 1 && event.target !== this.pressed) event.preventDefault(); // it would select a word
      this.pressed = event.target;
    });
    document.addEventListener("keydown", (event) => this.onKey(event), true);
    addEventListener("popstate", () => this.follow());
    addEventListener("beforeunload", (event) => (this.unsavedEdit() || this.uploading) && event.preventDefault());
    // A photo that misses the drop zone would otherwise replace the page.
    for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
  }

  get isWaiting() {
    return Boolean(this.awaited) && this.awaited.event.type !== "look";
  }

  // Resolves with the answer. A "look" is a poll for changes, and gives way to anything that the user does.
  send(event) {
    if (this.isWaiting) return Promise.resolve(null);
    const { tab, reviewer, data } = this;
    const edit = ONLY_LOOKING.includes(event.type) ? undefined : this.unsavedEdit();
    const whole = {
      ...event,
      edit,
      tab,
      reviewer,
      token: randomName(),
      address: data?.address ?? addressNow(),
      seen: data?.seen,
    };
    if (event.type !== "look") delete this.root.dataset.ready;
    return new Promise((resolve) => {
      this.awaited = { event: whole, resolve };
      this.transmit();
    });
  }

  transmit() {
    clearTimeout(this.timer);
    this.trigger("event", { ...this.awaited.event, sent: Date.now() });
    this.timer = setTimeout(
      () => {
        this.notices = [["warning", NO_ANSWER]];
        if (this.data) this.render();
        this.transmit();
      },
      MS_TO_WAIT_FOR_AN_ANSWER + (this.awaited.event.bytes?.length ?? 0) / SLOW_BYTES_PER_MS,
    );
  }

  // A verdict counts only if its key went down after the pair was on screen, however late the browser reports it.
  judge(event) {
    if (this.pressedAt >= this.paintedAt + MS_TO_NOTICE_A_PICTURE) this.send(event);
  }

  // After Back or Forward, and at the start.
  async follow() {
    const to = addressNow();
    if (this.isWaiting) {
      this.behind = true;
      return;
    }
    const answer = await this.send({ type: "go", to, arrived: true });
    if (answer) this.root.querySelector("main").scrollTop = history.state?.scrolled ?? 0;
  }

  addressOf(to) {
    return Object.fromEntries(Object.entries({ pairs: this.data.address.pairs, ...to }).filter(([, value]) => value));
  }

  unsavedEdit() {
    const { editing, text } = this.local;
    return editing && text !== editing.text ? { ...editing, text } : undefined;
  }

  update(changes) {
    Object.assign(this.local, changes);
    this.render();
  }

  open(dialog) {
    this.dialog = dialog;
    this.update({ answer: undefined });
  }

  rename(reviewer) {
    rememberReviewer(reviewer);
    this.reviewer = reviewer;
    this.focusPage(); // or the next key would be typed into the name
    if (this.data.page === "message") this.send({ type: "stay" });
  }

  focusPage() {
    this.root.querySelector("main").focus({ preventScroll: true });
  }

  // When an editor fails to open, the user may type all the same. Those keys must not count as verdicts.
  muteKeys() {
    this.mutedUntil = performance.now() + MS_BETWEEN_TYPED_KEYS;
  }

  async sendInTurn(event) {
    while (this.isWaiting) await new Promise((done) => setTimeout(done, 50));
    return this.send(event);
  }

  onClick(event) {
    if (!event.isTrusted) return;
    this.pressedAt = event.timeStamp;
    // The second click of a double click would meet whatever the first has put under the pointer.
    if (event.detail > 1 && !event.target.closest(".repeats, input, summary")) {
      event.preventDefault();
      event.stopPropagation();
    }
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const [focused, key] = [event.composedPath()[0], shortcutOf(event)];
    const editor = this.dialog ? null : this.root.querySelector(".editor input");
    if (editor && key === "Escape") return this.update({ editing: null });
    if (takesKeys(focused)) return key === "Escape" && !this.dialog && this.focusPage();
    if (editor) return event.key.length === 1 && event.key !== " " && editor.focus();
    if (event.timeStamp < this.mutedUntil) {
      event.preventDefault(); // a space would press the button that has the focus
      return this.muteKeys();
    }
    const target = (this.root.querySelector("dialog") ?? this.root).querySelector(`[data-key="${CSS.escape(key)}"]`);
    if (!target) return;
    event.preventDefault();
    if (event.repeat && !key.startsWith("Arrow")) return;
    this.pressedAt = event.timeStamp;
    target.click();
  }

  receive(data) {
    if (data.hello && data.hello !== this.hello) {
      this.hello = data.hello; // a new server, or a new connection
      if (this.awaited) this.transmit();
      else this.data ? this.send({ type: "look" }) : this.follow();
    } else if (this.awaited && data.answers === this.awaited.event.token && data.answers !== this.answered) {
      this.answered = data.answers;
      clearTimeout(this.timer);
      this.show(data, this.awaited);
    }
  }

  async show(data, awaited) {
    const { event } = awaited;
    if (event.type === "look") {
      // Only a page with jobs follows them. Elsewhere nothing may change under the reviewer's eyes.
      if (this.data.jobs && (this.data.page !== "inspect" || isBusy(this.data))) this.data = data;
      this.notices = this.notices.filter(([, text]) => text !== NO_ANSWER);
      this.render();
    } else {
      this.paintedAt = Infinity;
      this.adopt(data, event);
      const content = this.content();
      await Promise.allSettled([...content.querySelectorAll("img")].map((image) => image.decode()));
      this.render(content);
      if (event.type === "go") {
        this.focusPage();
        this.root.querySelector("main").scrollTop = 0;
      }
      if (!document.hidden) await painted(); // a hidden tab paints nothing, and its uploads must go on
      this.paintedAt = performance.now();
    }
    if (this.awaited !== awaited) return;
    this.awaited = null;
    awaited.resolve(data);
    this.rest();
  }

  adopt(data, event) {
    const search = `?${new URLSearchParams(data.address)}`;
    if (search !== location.search && !this.behind) {
      const moved = !event.arrived && (event.type === "go" || data.address.view !== this.data.address.view);
      if (moved) history.replaceState({ scrolled: this.root.querySelector("main").scrollTop }, "");
      history[moved ? "pushState" : "replaceState"](moved ? {} : history.state, "", search);
    }
    // After a failure, what was typed or selected stays where it is.
    if (!data.failed && !ONLY_LOOKING.includes(event.type) && !event.keepsFields) this.local = {};
    if (data.dialog?.kind === "download") download(data.dialog);
    else if (data.dialog) this.dialog = { ...data.dialog, event };
    else if (!(data.failed && this.dialog?.kind === "ask")) this.dialog = null;
    this.notices = data.notices;
    this.noticed = data.answers;
    this.data = data;
  }

  rest() {
    if (this.behind) {
      this.behind = false;
      return this.follow();
    }
    const working = this.data.page === "try" ? "captioning" : "busy";
    const pace = isBusy(this.data) ? working : this.data.jobs && this.data.page !== "inspect" ? "idle" : "claim";
    if (this.data.jobs || this.data.page === "inspect")
      this.timer = setTimeout(() => this.send({ type: "look" }), MS_BETWEEN_LOOKS[pace]);
    setTimeout(() => {
      const waited = performance.now() >= this.paintedAt + MS_TO_NOTICE_A_PICTURE;
      if (waited && !this.isWaiting) this.root.dataset.ready = "";
    }, MS_TO_NOTICE_A_PICTURE + 5);
  }

  content() {
    const { data } = this;
    const notice = ([kind, text]) => h(`div.notice.${kind}`, { dataset: { id: this.noticed } }, text);
    const notices = h("div.notices", { role: "status" }, this.notices.map(notice));
    const dialog = this.dialog && dialogOf(data, this);
    dialog?.append(notices);
    const page = h("main", { tabIndex: -1, dataset: { id: data.page } }, PAGES[data.page](data, this));
    return h("div.frame", null, header(data, this), page, dialog ?? notices);
  }

  render(content = this.content()) {
    const shown = this.root.querySelector("dialog");
    if (shown && shown.dataset.id !== this.dialog?.kind) shown.close();
    patch(this.root.firstChild, content);
    this.root.querySelector("dialog:not([open])")?.showModal();
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const [, secret, view = ""] = location.pathname.split("/");
  const base = `/${secret}/`;
  if (location.pathname !== base) return location.replace(`${base}?${new URLSearchParams({ view, ...addressNow() })}`);
  localStorage.setItem("psnoc_base", base); // for the page with which guard.py refuses a bare address
  globalThis.psnocPanel ??= new Panel();
  const panel = globalThis.psnocPanel;
  if (panel.root.parentNode !== parentElement) parentElement.append(panel.root);
  panel.trigger = setTriggerValue;
  panel.receive(data);
}
