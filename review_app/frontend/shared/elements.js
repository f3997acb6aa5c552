// Building blocks of the pages. A page is a function of (data, ui) that returns an element.

import { h, svg } from "./dom.js";
import { REASON_MEANINGS } from "./glossary.js";
import { capitalised, counted, number, percent, spaced } from "./text.js";

const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };

// The panel finds a pressed key's button by data-key, so a key works exactly when its button is on screen.
export function button(label, key, onclick, { kind = "", ...properties } = {}) {
  const hint = key && h("kbd", { ariaHidden: "true" }, KEY_NAMES[key] ?? key.toUpperCase());
  return h(`button.${kind}`, { type: "button", onclick, dataset: key ? { key } : {}, ...properties }, hint, label);
}

// A page that is read from top to bottom, under a title and a line on what it is for.
export const sheet = (kind, title, purpose, ...content) =>
  h(`div.sheet.${kind}`, null, h("div", null, h("h1", null, title), h("p.muted", null, purpose)), content);

export const submit = (label, properties) => h("button.primary", { type: "submit", ...properties }, label);

// Buttons that Python describes. Each is an event with a `label`, and perhaps a `key`.
export function eventButtons(ui, buttons = [], kind = "", firstKind = kind) {
  const act = (event) => ui.send(event.to ? { ...event, to: ui.addressOf(event.to) } : event);
  return buttons.map(({ label, key, ...event }, place) =>
    button(label, key, () => act(event), { kind: place ? kind : firstKind }),
  );
}

// A cause, and the buttons that mend it. `kind` is "problem", "caution" or "advice".
export const explanation = (ui, kind, { text, buttons }) =>
  h(`div.explanation.${kind}`, null, h("p", null, text), eventButtons(ui, buttons, "small"));

// Keys 1 to 5 for the named reasons, and F for the last, "other".
export function flagButtons(data, flag) {
  return data.reasons.map((reason, place) =>
    button(capitalised(spaced(reason)), reason === "other" ? "f" : `${place + 1}`, () => flag(reason), {
      kind: "flag",
      title: REASON_MEANINGS[reason],
    }),
  );
}

// A real link, so that it can be copied or opened in a tab. It carries the set and the run, and nothing else of this view.
export function link(ui, view, query, content, properties) {
  const to = ui.addressOf({ view, ...query });
  const onclick = (event) => {
    event.stopPropagation();
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    ui.sendInTurn({ type: "go", to });
  };
  return h("a", { href: `./?${new URLSearchParams(to)}`, onclick, ...properties }, content);
}

// `remedy` is shown in place of a picture that cannot be read.
export function picture(ui, preview, description, kind = "", remedy = null) {
  if (!preview.url) return h("div.picture.missing", { title: preview.problem }, preview.problem, remedy);
  const boxes = preview.boxes.map(([x, y, width, height]) => svg("rect", { x, y, width, height }));
  const zoom = (event) => {
    event.stopPropagation();
    ui.open({ kind: "zoom", url: preview.zoom, title: description });
  };
  const zooms = preview.zoom && !kind.includes("still");
  const loading = ui.data.pair ? "eager" : "lazy";
  const dataset = kind.includes("main") ? { key: "z" } : {};
  return h(
    `div.picture.${kind}`,
    { onclick: zooms && !kind.includes("selects") ? zoom : undefined },
    h("img", { key: preview.url, loading, src: preview.url, alt: description, draggable: false }),
    svg("svg", { viewBox: preview.window.join(" ") }, ...boxes),
    zooms
      ? h(
          "button.zoom",
          { type: "button", onclick: zoom, ariaLabel: `Zoom: ${description}`, title: "Zoom", dataset },
          magnifier(),
        )
      : null,
  );
}

const magnifier = () =>
  svg("svg", { viewBox: "0 0 16 16" }, svg("circle", { cx: 7, cy: 7, r: 4.5 }), svg("path", { d: "M10.5 10.5 14 14" }));

export function statusBadge(status, reason) {
  return h(`span.badge.${status}`, null, reason ? `flagged: ${spaced(reason)}` : status);
}

export function noiseBadge(noise) {
  const level = noise >= 0.6 ? "high" : noise >= 0.3 ? "middling" : "low";
  return h(`span.noise.${level}`, { title: "Noise score, from 0 to 1" }, noise.toFixed(2));
}

// parts: [[class, count], ...], drawn as shares of `total`.
export function bar(parts, total) {
  const part = ([kind, count]) =>
    count > 0 && h(`span.${kind}`, { style: `width: ${(100 * count) / total}%`, title: `${number(count)} ${kind}` });
  return h("div.bar", null, parts.map(part));
}

export function pager(data, ui) {
  const [page, pages] = data.paging;
  if (pages === 1) return null;
  const turn = (step) => () => ui.send({ type: "go", to: { ...data.address, page: `${page + step}` } });
  return h(
    "div.row.pager",
    null,
    button("", "ArrowLeft", turn(-1), { disabled: page <= 1, ariaLabel: "Previous page", kind: "repeats" }),
    `Page ${number(page)} of ${number(pages)}`,
    button("", "ArrowRight", turn(1), { disabled: page >= pages, ariaLabel: "Next page", kind: "repeats" }),
  );
}

export function command(text) {
  return h("code.command", { title: "Click to select" }, text);
}

export function estimateBox(audit) {
  const target = percent(audit.target);
  const advice = {
    stop:
      audit.high <= audit.target
        ? `Safe to stop: the noise rate is under the target of ${target}.`
        : "Safe to stop: every curated pair has been seen.",
    audit:
      audit.low > audit.target
        ? "Keep auditing: these are too few draws to tell."
        : `Keep auditing: the interval still spans the target of ${target}.`,
    curate: `Not yet: the noise rate is over the target of ${target}. Flag more, then audit again.`,
    restart: "The curated set has changed since this audit.",
  }[audit.advice];
  const scale = Math.min(1, 1.25 * Math.max(audit.high, audit.target));
  const at = (share) => `${(100 * share) / scale}%`;
  return h(
    "div.estimate",
    null,
    h("div", null, h("strong.large", null, audit.rate === null ? "–" : percent(audit.rate)), " noisy"),
    h("div.muted", null, `95% interval: ${percent(audit.low)} to ${percent(audit.high)}`),
    h(
      "div.interval",
      null,
      h("span.range", { style: `left: ${at(audit.low)}; width: ${at(audit.high - audit.low)}` }),
      h("span.target", { style: `left: ${at(audit.target)}`, title: `Target: ${target}` }),
    ),
    h(
      "div.muted",
      null,
      `${number(audit.noisy)} of ${number(audit.judged)} drawn from ${counted(audit.population, "pair")}`,
    ),
    h(`p.advice.${audit.advice}`, null, advice),
  );
}
