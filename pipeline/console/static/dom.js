// Building elements. A string only ever becomes a text node, so no post can become markup.

export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Children may be nested in arrays, and those that are false, null or undefined are left out. */
export function show(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
}

/** The address of a page of the console. Ids go in the query, where any character survives. */
export function address(page, query = {}) {
  const text = String(new URLSearchParams(query));
  return `#/${page}${text && "?"}${text}`;
}

function fill(element, { style = {}, ...attributes }, children) {
  // The content security policy allows no `style` attribute.
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (isPresent(value)) element.setAttribute(name, value);
  }
  show(element, children);
  return element;
}

function isPresent(value) {
  return value !== false && value !== null && value !== undefined;
}
