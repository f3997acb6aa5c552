// Draws what Python sends, and sends back what the reviewer does.
//
// A verdict names the pair that its button was drawn with. From one event until its answer has been painted, and for
// a moment after, no verdict is taken. So quick presses are dropped; they never land on a pair that nobody saw.

const VIEWS = {
  message: messageView,
  inspect: inspectView,
  gallery: galleryView,
  groups: groupsView,
  overview: overviewView,
  results: resultsView,
};
const MS_TO_NOTICE_A_PICTURE = 150;
const MS_TO_WAIT_FOR_AN_ANSWER = 8000;
const SECONDS_IN_A_YEAR = 31536000;

const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

class Panel {
  constructor(parent) {
    this.root = parent.appendChild(h("div.panel"));
    this.awaited = null; // the token of the event that has no answer yet
    this.drawings = 0;
    this.paintedAt = Infinity;
    this.pressedAt = 0;
    this.root.addEventListener("click", (event) => event.isTrusted && (this.pressedAt = event.timeStamp), true);
    this.onKey = this.onKey.bind(this);
    document.addEventListener("keydown", this.onKey, true);
  }

  send(event) {
    if (this.awaited) return;
    const token = (this.awaited = `${Date.now()}-${Math.random()}`);
    delete this.root.dataset.ready;
    this.trigger("event", { ...event, token });
    setTimeout(() => this.awaited === token && this.giveUp(), MS_TO_WAIT_FOR_AN_ANSWER);
  }

  // By when the key went down, not when a busy browser got round to it.
  judge(event) {
    if (this.pressedAt >= this.paintedAt + MS_TO_NOTICE_A_PICTURE) this.send(event);
  }

  giveUp() {
    this.awaited = null;
    this.root.dataset.ready = "";
    this.notify({ failed: true, text: "No answer yet, so that may not be saved. Is `synth review` still running?" });
  }

  onKey(event) {
    if (!this.root.isConnected) return document.removeEventListener("keydown", this.onKey, true);
    const typing = event.composedPath()[0].matches?.("input:not([type=checkbox]), textarea, [role=slider]");
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    const scope = this.root.querySelector(".dialog") ?? this.root;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const target = [...scope.querySelectorAll("[data-key]")].find((button) => button.dataset.key === key);
    if (!target) return;
    event.preventDefault();
    if (event.repeat && !key.startsWith("Arrow")) return;
    this.pressedAt = event.timeStamp;
    target.click();
  }

  async draw(data) {
    const text = JSON.stringify(data);
    if (text === this.drawn) return;
    this.drawn = text;
    if (data.cookie) {
      const [name, value] = data.cookie;
      document.cookie = `${name}=${encodeURIComponent(value)}; max-age=${SECONDS_IN_A_YEAR}; path=/; samesite=strict`;
      document.activeElement.blur(); // or the next key would be typed into the name
    }
    const drawing = ++this.drawings;
    this.paintedAt = Infinity;
    delete this.root.dataset.ready;
    // After a failed save, what was typed stays where it is.
    if (!(data.notice?.failed && this.root.querySelector(".editor"))) {
      const content = h("div", null, VIEWS[data.view](data, this), data.dialog && groupDialog(data, this));
      await Promise.allSettled([...content.querySelectorAll("img")].map((image) => image.decode()));
      if (drawing !== this.drawings) return;
      const turned = this.page !== data.page;
      this.page = data.page;
      this.root.replaceChildren(content);
      if (turned) document.querySelector("[data-testid=stMain]")?.scrollTo(0, 0);
    }
    this.notify(data.notice);
    await painted();
    if (drawing !== this.drawings) return;
    this.paintedAt = performance.now();
    if (data.answers === this.awaited) this.awaited = null;
    const markReady = () => drawing === this.drawings && !this.awaited && (this.root.dataset.ready = "");
    setTimeout(markReady, MS_TO_NOTICE_A_PICTURE);
  }

  notify(notice) {
    this.root.querySelector(".notice")?.remove();
    if (notice?.text) this.root.append(h(`div.notice.${notice.failed ? "failed" : ""}`, { role: "status" }, notice.text));
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const panel = (parentElement.psnocPanel ??= new Panel(parentElement));
  panel.trigger = setTriggerValue;
  panel.draw(data);
}
