// Building blocks. Text only ever enters the page as a text node, so a caption cannot become markup.
// The files of this folder are joined into one module. A view is a function of (data, ui) that returns an element.

const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };

// h("div.card.wide", {title: "x"}, child, ...). Children may be nested arrays; null and false are left out.
function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.className = classes.filter(Boolean).join(" ");
  const { dataset = {}, ...rest } = properties ?? {};
  Object.assign(element, rest);
  Object.assign(element.dataset, dataset);
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

const number = (count) => count.toLocaleString("en-US");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const spaced = (name) => name.replaceAll("-", " ");
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

// The panel finds a pressed key's button by data-key, so a key works exactly when its button is on screen.
function button(label, key, onclick, { kind = "", ...properties } = {}) {
  const hint = key && h("kbd", null, KEY_NAMES[key] ?? key.toUpperCase());
  return h(`button.${kind}`, { onclick, dataset: key ? { key } : {}, ...properties }, hint, label);
}

// Keys 1 to 5 for the named reasons, and F for the last, "other".
function flagButtons(data, flag, properties = {}) {
  return data.reasons.map((reason, place) =>
    button(capitalised(spaced(reason)), reason === "other" ? "f" : `${place + 1}`, () => flag(reason), {
      kind: "flag",
      ...properties,
    }),
  );
}

// A real link, so that it can be copied or opened in a tab. A plain click stays in this session.
function link(data, ui, page, query, ...children) {
  const full = data.pairs ? { pairs: data.pairs, ...query } : query;
  const onclick = (event) => {
    event.stopPropagation();
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    ui.send({ type: "link", page, query: full });
  };
  return h("a", { href: `./${page === "inspect" ? "" : page}?${new URLSearchParams(full)}`, onclick }, children);
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function picture(preview, description, kind = "") {
  if (!preview.url) return h("div.picture.missing", { title: preview.problem }, preview.problem);
  const boxes = preview.boxes.map(([x, y, width, height]) => svg("rect", { x, y, width, height }));
  return h(
    `div.picture.${kind}`,
    null,
    h("img", { src: preview.url, alt: description, draggable: false }),
    svg("svg", { viewBox: preview.window.join(" ") }, ...boxes),
  );
}

function statusBadge(status, reason) {
  return h(`span.badge.${status}`, null, reason ? `flagged: ${spaced(reason)}` : status);
}

function noiseBadge(noise) {
  const level = noise >= 0.6 ? "high" : noise >= 0.3 ? "middling" : "low";
  return h(`span.noise.${level}`, { title: "Noise score, from 0 to 1" }, noise.toFixed(2));
}

// parts: [[class, count], ...], drawn as shares of `total`.
function bar(parts, total) {
  const part = ([kind, count]) =>
    count > 0 && h(`span.${kind}`, { style: `width: ${(100 * count) / total}%`, title: `${number(count)} ${kind}` });
  return h("div.bar", null, parts.map(part));
}

function pager(data, ui) {
  const turn = (step) => () => ui.send({ type: "page", number: data.page + step });
  return h(
    "div.row.pager",
    null,
    button("", "ArrowLeft", turn(-1), { disabled: data.page <= 1, ariaLabel: "Previous page" }),
    `Page ${number(data.page)} of ${number(data.pages)}`,
    button("", "ArrowRight", turn(1), { disabled: data.page >= data.pages, ariaLabel: "Next page" }),
  );
}

function command(text) {
  return h("code.command", { title: "Click to select" }, text);
}

function estimateBox(audit) {
  const target = percent(audit.target);
  const advice = {
    stop:
      audit.high <= audit.target
        ? `Safe to stop: the noise rate is under the target of ${target}.`
        : "Safe to stop: every curated pair has been seen.",
    audit: `Keep auditing: the interval still spans the target of ${target}.`,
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
    h("div.muted", null, `${number(audit.noisy)} of ${number(audit.judged)} drawn from ${counted(audit.population, "pair")}`),
    h(`p.advice.${audit.advice}`, null, advice),
  );
}

function messageView(data, ui) {
  const buttons = data.buttons.map(({ label, key, ...event }, place) =>
    button(label, key, () => ui.send(event), { kind: place ? "" : "primary" }),
  );
  return h(
    "div.message",
    null,
    h("h1", null, data.title),
    h("p", null, data.text),
    data.command && command(data.command),
    data.audit?.judged > 0 && h("div.box", null, estimateBox(data.audit)),
    h("div.row", null, buttons),
  );
}
