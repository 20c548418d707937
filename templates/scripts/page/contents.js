// Marks in the contents bar the section that is being read.

function markPlaceInContents() {
  const links = findAll(document, "nav a", HTMLAnchorElement);

  function mark() {
    const begun = links.filter(link => {
      const section = document.getElementById(link.hash.slice(1));
      return section && section.getBoundingClientRect().top < innerHeight / 5;
    });
    const current = begun.pop() || links[0];
    if (!current || current.hasAttribute("aria-current")) return;
    for (const link of links) {
      if (link === current) link.setAttribute("aria-current", "true");
      else link.removeAttribute("aria-current");
    }
    // On a phone the bar is wider than the screen.
    if (current.parentElement) current.parentElement.scrollLeft = current.offsetLeft;
  }

  addEventListener("scroll", mark, { passive: true });
  mark();
}
