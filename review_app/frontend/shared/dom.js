// Elements, and bringing a page up to date in place. Text only ever enters as a text node, so it cannot become markup.

const HANDLERS = [
  "click",
  "input",
  "change",
  "submit",
  "keydown",
  "cancel",
  "dragover",
  "drop",
  "pointerdown",
  "pointermove",
];

// h("div.card.wide", {title: "x"}, child, ...). Children may be nested arrays; null and false are left out.
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.className = classes.filter(Boolean).join(" ");
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  const { dataset = {}, ...rest } = properties ?? {};
  Object.assign(element, Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== undefined)));
  Object.assign(element.dataset, dataset);
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// What stays is not replaced, so focus, scrolling and half-typed text survive. `data-id` says that two things differ.
export function patch(old, fresh) {
  const same = old.nodeName === fresh.nodeName && old.dataset?.id === fresh.dataset?.id && old.src === fresh.src;
  if (!same) return old.replaceWith(fresh);
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  const { value, checked } = fresh;
  for (const name of old.getAttributeNames())
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const each of fresh.attributes)
    if (old.getAttribute(each.name) !== each.value) old.setAttribute(each.name, each.value);
  for (const name of HANDLERS) old[`on${name}`] = fresh[`on${name}`];
  const [had, has] = [[...old.childNodes], [...fresh.childNodes]];
  for (const [place, child] of has.entries()) place < had.length ? patch(had[place], child) : old.append(child);
  for (const child of had.slice(has.length)) child.remove();
  if (old.matches("input:not([type=file]), select") && old.value !== value) old.value = value;
  if (old.type === "checkbox") old.checked = checked;
}
