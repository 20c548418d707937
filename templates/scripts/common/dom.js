// Finding and making elements.

/**
 * A string among the children becomes text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * @template {Element} Kind
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => Kind} kind
 */
function findOne(root, selector, kind) {
  const element = root.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`The page lacks ${selector}`);
  return element;
}

/**
 * @template {Element} Kind
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => Kind} kind
 * @returns {Kind[]}
 */
function findAll(root, selector, kind) {
  const all = [...root.querySelectorAll(selector)];
  return /** @type {Kind[]} */ (all.filter(each => each instanceof kind));
}

/** @param {number} value */
function count(value) {
  return value.toLocaleString("en-US");
}

/**
 * Copies an element's text. It is left selected, for a browser that refuses.
 * @param {HTMLElement} element
 * @returns {Promise<boolean>} whether it was copied
 */
async function copyText(element) {
  const selection = getSelection();
  if (selection) selection.selectAllChildren(element);
  try {
    await navigator.clipboard.writeText(element.textContent || "");
    return true;
  } catch (refusal) {
    return false;
  }
}
