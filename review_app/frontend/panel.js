// Draws what Python sends, and sends back what the user does.
//
// A verdict names the pair that its button was drawn with. From one event until its answer has been painted, and for
// a moment after, no verdict is taken. So quick presses are dropped; they never land on a pair that nobody saw.
// An event is sent again until it is answered, and its token makes it count once.

import { DIALOGS, NAVIGATION, PAGES } from "./pages/index.js";
import { dialogOf } from "./shared/dialogs.js";
import { h, render } from "./shared/dom.js";
import { Drafts } from "./shared/drafts.js";
import { header } from "./shared/header.js";
import { isBusy } from "./shared/jobs.js";
import { Keys } from "./shared/keys.js";
import { noticeList } from "./shared/notices.js";
import { nameOfTab, randomName, rememberedReviewer, rememberReviewer } from "./shared/tab.js";
import { download, Uploads } from "./shared/transfer.js";

const MS_TO_NOTICE_A_PICTURE = 150;
const MS_TO_WAIT_FOR_AN_ANSWER = 8000;
const MS_BETWEEN_LOOKS = { worker: 500, command: 1000, idle: 4000, claim: 30000 };
const NO_ANSWER = {
  kind: "warning",
  text: "No answer yet. It is sent again until there is one, and counts once. Other keys do not count meanwhile.",
};
// These only open a dialog. The page under it stays as it is, and so does what the tab counts as having seen.
const ONLY_LOOKING = ["browse", "open-group", "open-word", "open-crop"];

const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
const addressNow = () => Object.fromEntries(new URLSearchParams(location.search));
const decoded = (images) => Promise.allSettled(images.map((image) => image.decode()));

class Panel {
  root = Object.assign(document.createElement("div"), { className: "panel" });
  tab = nameOfTab();
  reviewer = rememberedReviewer();
  drafts = new Drafts(() => this.render());
  uploads = new Uploads(this);
  keys = new Keys(this);
  data = null;
  dialog = null;
  notices = [];
  awaited = null; // the event that has no answer yet
  paintedAt = Infinity;

  constructor() {
    addEventListener("popstate", () => this.follow());
    addEventListener("beforeunload", (event) => (this.unsavedEdit() || this.uploads.isBusy) && event.preventDefault());
    // A photo that misses the drop zone would otherwise replace the page.
    for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
  }

  get isWaiting() {
    return Boolean(this.awaited) && this.awaited.event.type !== "look";
  }

  get main() {
    return this.root.querySelector("main");
  }

  draft(...owner) {
    return this.drafts.of(...owner);
  }

  // The caption of the pair on screen that is open in its editor.
  get edit() {
    return this.draft("edit", this.data?.pair?.id);
  }

  unsavedEdit() {
    const { values } = this.edit;
    return values.text === values.was ? undefined : values;
  }

  // Resolves with the answer, or with null if another event is under way. A "look" is a poll for changes, and gives way
  // to anything that the user does. `spent` is a draft, which is cleared unless the event fails.
  send(event, spent) {
    if (this.isWaiting) return Promise.resolve(null);
    const { tab, reviewer, data } = this;
    const edit = ["look", ...ONLY_LOOKING].includes(event.type) ? undefined : this.unsavedEdit();
    const address = data?.address ?? addressNow();
    const whole = { seen: data?.seen, ...event, edit, tab, reviewer, token: randomName(), address };
    if (event.type !== "look") delete this.root.dataset.ready;
    return new Promise((resolve) => {
      this.awaited = { event: whole, resolve, spent };
      this.transmit();
    });
  }

  async sendInTurn(event, spent) {
    while (this.isWaiting) await new Promise((done) => setTimeout(done, 20));
    return this.send(event, spent);
  }

  submit(draft, event) {
    return this.send(event, draft);
  }

  // A verdict counts only if its key went down after the pair was on screen, however late the browser reports it.
  judge(event, spent) {
    if (this.keys.pressedAt >= this.paintedAt + MS_TO_NOTICE_A_PICTURE) this.send(event, spent);
  }

  transmit() {
    clearTimeout(this.timer);
    this.trigger("event", { ...this.awaited.event, sent: Date.now() });
    this.timer = setTimeout(() => {
      if (!this.notices.includes(NO_ANSWER)) this.notify(NO_ANSWER);
      this.transmit();
    }, MS_TO_WAIT_FOR_AN_ANSWER);
  }

  // After Back or Forward, and at the start.
  async follow() {
    const to = addressNow();
    if (this.isWaiting) {
      this.behind = true;
      return;
    }
    const answer = await this.send({ type: "go", to, arrived: true });
    if (answer) this.main.scrollTop = history.state?.scrolled ?? 0;
  }

  // The chosen set and run go along to every page.
  addressOf(to) {
    const { pairs, run } = this.data.address;
    return Object.fromEntries(Object.entries({ pairs, run, ...to }).filter(([, value]) => value));
  }

  open(dialog) {
    this.dialog = dialog;
    this.render();
  }

  notify(...notices) {
    this.notices = [...this.notices, ...notices];
    this.render();
  }

  dismiss(notice) {
    this.notices = this.notices.filter((each) => each !== notice);
    this.render();
  }

  rename(typed) {
    this.reviewer = typed.trim().replace(/\s+/g, " ");
    rememberReviewer(this.reviewer);
    this.draft("reviewer").clear();
    this.focusPage(); // or the next key would be typed into the name
    if (this.data.page === "message") this.send({ type: "stay" });
  }

  focusPage() {
    this.main.focus({ preventScroll: true });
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
    if (awaited.event.type === "look") {
      // Only a page with jobs follows them. Elsewhere nothing may change under the reviewer's eyes.
      if (this.data.jobs && (this.data.page !== "inspect" || isBusy(this.data))) this.data = data;
      this.dismiss(NO_ANSWER);
    } else await this.paint(data, awaited);
    if (this.awaited !== awaited) return;
    this.awaited = null;
    awaited.resolve(data);
    this.rest();
  }

  async paint(data, { event, spent }) {
    this.paintedAt = Infinity;
    // A pair's pictures are fetched first, so that its captions never stand beside empty frames.
    const previews = Object.values(data.pair?.pictures ?? {}).flat();
    await decoded(previews.filter(({ url }) => url).map(({ url }) => Object.assign(new Image(), { src: url })));
    const [before, { edit }] = [this.data, this];
    this.adopt(data, event, spent);
    if (!data.failed && !ONLY_LOOKING.includes(event.type)) for (const draft of [spent, before && edit]) draft?.clear();
    this.render();
    if (event.type === "go") this.focusPage();
    if (event.type === "go" || this.data.pair?.id !== before.pair?.id) this.main.scrollTop = 0;
    if (event.type !== "go" && data.started)
      this.root.querySelector(`.job[data-id="${data.started}"]`)?.scrollIntoView({ block: "nearest" });
    await decoded([...this.root.querySelectorAll(".equation img")]);
    if (!document.hidden) await painted(); // a hidden tab paints nothing, and its uploads must go on
    this.paintedAt = performance.now();
  }

  adopt(data, event, spent) {
    const search = `?${new URLSearchParams(data.address)}`;
    if (search !== location.search && !this.behind) {
      const moved = !event.arrived && (event.type === "go" || data.address.view !== this.data.address.view);
      if (moved) history.replaceState({ scrolled: this.main.scrollTop }, "");
      history[moved ? "pushState" : "replaceState"](moved ? {} : history.state, "", search);
    }
    if (data.download) download(data.download);
    if (data.dialog) this.dialog = { ...data.dialog, event, spent, seen: data.seen };
    else if (!(data.failed && this.dialog?.kind === "ask")) this.dialog = null;
    this.notices = data.notices;
    if (!ONLY_LOOKING.includes(event.type)) this.data = data;
  }

  rest() {
    if (this.behind) {
      this.behind = false;
      return this.follow();
    }
    const { jobs, page } = this.data;
    const running = jobs?.find((job) => job.state === "running");
    const pace = running ? (running.command ? "command" : "worker") : page === "inspect" ? "claim" : "idle";
    if (jobs || page === "inspect") this.timer = setTimeout(() => this.send({ type: "look" }), MS_BETWEEN_LOOKS[pace]);
    setTimeout(() => {
      const waited = performance.now() >= this.paintedAt + MS_TO_NOTICE_A_PICTURE;
      if (waited && !this.isWaiting) this.root.dataset.ready = "";
    }, MS_TO_NOTICE_A_PICTURE + 5);
  }

  render() {
    const { data } = this;
    if (!data) return;
    const shown = this.root.querySelector("dialog");
    if (shown && shown.dataset.id !== this.dialog?.kind) shown.close(); // which gives the focus back
    const page = h("main", { tabIndex: -1, dataset: { id: data.page } }, PAGES[data.page](data, this));
    const overlay = this.dialog ? dialogOf(data, this, DIALOGS, noticeList(this)) : noticeList(this);
    render(h("div.frame", null, header(data, this, NAVIGATION), page, overlay), this.root);
    this.root.querySelector("dialog:not([open])")?.showModal();
  }
}

let panel;

export function receive({ data, parentElement, setTriggerValue }) {
  const [, secret, view = ""] = location.pathname.split("/");
  const base = `/${secret}/`;
  if (location.pathname !== base) return location.replace(`${base}?${new URLSearchParams({ view, ...addressNow() })}`);
  localStorage.setItem("psnoc_base", base); // for the page with which guard.py refuses a bare address
  panel ??= new Panel();
  globalThis.psnocPanel = panel;
  if (panel.root.parentNode !== parentElement) parentElement.append(panel.root);
  panel.trigger = setTriggerValue;
  panel.receive(data);
}
