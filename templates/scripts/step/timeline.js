// The strip behind the slider: the share of each kind of miss along the window.

const TIMELINE_HEIGHT = 30;

/**
 * @param {HTMLElement} root
 * @param {Map<string, number[]>} misses for each kind, its steps
 * @param {number} length
 */
function drawTimeline(root, misses, length) {
  const width = root.clientWidth, columns = Math.max(Math.min(length, Math.floor(width / 3)), 1);
  const pen = freshPen(findOne(root, "canvas", HTMLCanvasElement), width, TIMELINE_HEIGHT);
  for (let column = 0; column < columns; column++) {
    const [first, end] = [column, column + 1].map(at => 1 + Math.floor(at * length / columns));
    let bottom = TIMELINE_HEIGHT;
    for (const [outcome, steps] of misses) {
      const share = (countBelow(steps, end) - countBelow(steps, first)) / (end - first);
      pen.fillStyle = pageColour(STEP_OUTCOMES[outcome].colour);
      // One miss in a thousand should still show.
      const height = share ? Math.max(share * TIMELINE_HEIGHT, 2) : 0;
      pen.fillRect(column * width / columns, bottom, width / columns - 1, -height);
      bottom -= height;
    }
  }
}
