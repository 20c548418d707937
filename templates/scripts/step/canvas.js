// Drawing that is sharp on any screen, in the page's own colours.

/**
 * Clears a canvas and sizes it, in the page's pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
function freshPen(canvas, width, height) {
  const scale = devicePixelRatio;
  canvas.width = Math.round(width * scale);
  canvas.height = Math.round(height * scale);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(scale, scale);
  return pen;
}

/** @type {Map<string, string>} it is emptied when the scheme changes */
const KNOWN_COLOURS = new Map();

/** @param {string} name */
function pageColour(name) {
  const colour = KNOWN_COLOURS.get(name) ||
    getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  KNOWN_COLOURS.set(name, colour);
  return colour;
}
