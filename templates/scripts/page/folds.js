// Opens what is folded away when a link leads into it, or the page is printed.

/** @param {string} hash */
function unfoldTarget(hash) {
  const target = document.getElementById(hash.slice(1));
  for (let around = target; around; around = around.parentElement) {
    if (around instanceof HTMLDetailsElement) around.open = true;
  }
  return target;
}

function followLinks() {
  function goToTarget() {
    const target = unfoldTarget(location.hash);
    // Once what was opened has been shaded, which can move it.
    if (target) requestAnimationFrame(() => target.scrollIntoView());
  }
  // A click on the address that the page has already changes no hash.
  addEventListener("click", event => {
    const link = event.target instanceof Element && event.target.closest("a[href^='#']");
    if (link instanceof HTMLAnchorElement) unfoldTarget(link.hash);
  });
  addEventListener("hashchange", goToTarget);
  goToTarget();
}

/** Paper too must say how the numbers were obtained. */
function unfoldForPrinting() {
  /** @type {HTMLDetailsElement[]} */
  let opened = [];
  addEventListener("beforeprint", () => {
    opened = findAll(document, "main > .folded:not([open])", HTMLDetailsElement);
    for (const fold of opened) fold.open = true;
  });
  addEventListener("afterprint", () => {
    for (const fold of opened) fold.open = false;
  });
}
