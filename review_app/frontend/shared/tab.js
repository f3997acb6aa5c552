// What the browser remembers: which tab this is, and the reviewer's name.

const TAB_KEY = "psnoc_tab";
const REVIEWER_COOKIE = "psnoc_reviewer";
const SECONDS_IN_A_YEAR = 31536000;

export const randomName = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

// The name is stored only between leaving and coming back. So a reload keeps it, and a duplicated tab gets its own.
export function nameOfTab() {
  const name = sessionStorage.getItem(TAB_KEY) ?? randomName();
  sessionStorage.removeItem(TAB_KEY);
  addEventListener("pagehide", () => sessionStorage.setItem(TAB_KEY, name));
  addEventListener("pageshow", () => sessionStorage.removeItem(TAB_KEY));
  return name;
}

export function rememberedReviewer() {
  const stored = document.cookie.match(`(?:^|; )${REVIEWER_COOKIE}=([^;]+)`);
  return stored && decodeURIComponent(stored[1]).trim();
}

export function rememberReviewer(name) {
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API is missing on plain HTTP, as with --host
  document.cookie = `${REVIEWER_COOKIE}=${encodeURIComponent(name)}; max-age=${SECONDS_IN_A_YEAR}; path=/; samesite=strict`;
}
