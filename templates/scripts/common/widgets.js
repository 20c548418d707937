// Starts each widget with the data that the page holds for it.

/**
 * @param {string} name
 * @param {(root: HTMLElement, data: any) => void} start
 */
function eachWidget(name, start) {
  addEventListener("DOMContentLoaded", () => {
    for (const root of findAll(document, `[data-widget="${name}"]`, HTMLElement)) {
      start(root, JSON.parse(findOne(root, "script", HTMLScriptElement).text));
    }
  });
}
