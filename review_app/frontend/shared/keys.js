// Which shortcut a key is, on any layout.

// Digits go by their place, since AZERTY needs Shift for them. Letters do so only where the layout has no Latin ones.
export function shortcutOf({ key, code }) {
  if (/^Digit\d$/.test(code)) return code.at(-1);
  if (/^Key[A-Z]$/.test(code) && (key.codePointAt(0) > 0x24f || key === "Process")) return code.at(-1).toLowerCase();
  return key.length === 1 ? key.toLowerCase() : key;
}

export const takesKeys = (element) => element?.matches?.("input:not([type=checkbox], [type=file]), select, .zoomed");
