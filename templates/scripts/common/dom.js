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
  // After Back, a browser would restore a control's old value without telling the script.
  if (tag === "input" || tag === "select") element.setAttribute("autocomplete", "off");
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

/**
 * If drawing removes the focused element, the focus goes to its successor of the same class, or
 * else to what stood around it. A browser would send it back to the top of the page.
 * @param {() => void} draw
 */
function keepingFocus(draw) {
  const focused = document.activeElement, around = [];
  for (let outer = focused; outer; outer = outer.parentElement) around.push(outer);
  draw();
  const kept = around.find(element => element.isConnected);
  if (!focused || focused.isConnected || !(kept instanceof HTMLElement)) return;
  const [successor] = kept.getElementsByClassName(focused.className);
  if (successor instanceof HTMLElement) successor.focus({preventScroll: true});
  if (successor === document.activeElement) return;
  kept.tabIndex = -1;
  kept.focus({preventScroll: true});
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
