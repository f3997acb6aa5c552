// Elements, which Preact keeps up to date in place. Text only ever enters as a text node, so it cannot become markup.

import { h as element, render } from "../vendor/preact-11.3.0.js";

export { element as svg, render };

const dashed = (name) => name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);

// h("div.card.wide", {title: "x"}, child, ...). Children may be nested arrays; null and false are left out.
// `key`, or else `dataset.id`, says which thing an element shows, so that it moves and goes with that thing.
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const { dataset = {}, className = classes.filter(Boolean).join(" "), ...rest } = properties ?? {};
  const attributes = [
    ...Object.entries(rest).map(([name, value]) => [name.startsWith("aria") ? dashed(name) : name, value]),
    ...Object.entries(dataset).map(([name, value]) => [`data-${dashed(name)}`, value]),
  ].filter(([, value]) => value !== undefined);
  return element(tag, { key: dataset.id, class: className || null, ...Object.fromEntries(attributes) }, ...children);
}
