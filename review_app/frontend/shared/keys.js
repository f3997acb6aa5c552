// Keys and clicks. A key presses the button that has it as `data-key`, on any layout, and nothing counts twice.

const MS_BETWEEN_TYPED_KEYS = 1500;

// Digits go by their place, since AZERTY needs Shift for them. Letters do so only where the layout has no Latin ones.
function shortcutOf({ key, code }) {
  if (/^Digit\d$/.test(code)) return code.at(-1);
  if (/^Key[A-Z]$/.test(code) && (key.codePointAt(0) > 0x24f || key === "Process")) return code.at(-1).toLowerCase();
  return key.length === 1 ? key.toLowerCase() : key;
}

const takesKeys = (element) => element?.matches?.("input:not([type=checkbox], [type=file]), textarea, select, .zoomed");

export class Keys {
  pressedAt = 0;
  mutedUntil = 0;

  constructor(ui) {
    this.ui = ui;
    ui.root.addEventListener("click", (event) => this.onClick(event), true);
    ui.root.addEventListener("mousedown", (event) => {
      if (event.detail > 1 && event.target !== this.pressed) event.preventDefault(); // it would select a word
      this.pressed = event.target;
    });
    document.addEventListener("keydown", (event) => this.onKey(event), true);
  }

  // When an editor fails to open, the user may type all the same. Those keys must not count as verdicts.
  mute() {
    this.mutedUntil = performance.now() + MS_BETWEEN_TYPED_KEYS;
  }

  onClick(event) {
    if (!event.isTrusted) return;
    this.pressedAt = event.timeStamp;
    // The second click of a double click would meet whatever the first has put under the pointer.
    if (event.detail > 1 && !event.target.closest(".repeats, input, textarea, summary")) {
      event.preventDefault();
      event.stopPropagation();
    }
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const { ui } = this;
    const [focused, key] = [event.composedPath()[0], shortcutOf(event)];
    // A held Enter would press its button, or send its form, again and again.
    if (event.repeat && key === "Enter" && !focused.matches?.("textarea")) return event.preventDefault();
    const editor = ui.dialog ? null : ui.root.querySelector(".inspect .editor input");
    if (editor && key === "Escape") return ui.edit.clear();
    if (takesKeys(focused)) return key === "Escape" && !ui.dialog && ui.focusPage();
    if (editor) return event.key.length === 1 && event.key !== " " && editor.focus();
    if (event.timeStamp < this.mutedUntil) {
      event.preventDefault(); // a space would press the button that has the focus
      return this.mute();
    }
    const target = (ui.root.querySelector("dialog") ?? ui.root).querySelector(`[data-key="${CSS.escape(key)}"]`);
    if (!target) return key === "e" && ui.data?.reviews && this.mute();
    event.preventDefault();
    if (event.repeat && !key.startsWith("Arrow")) return;
    this.pressedAt = event.timeStamp;
    target.click();
  }
}
