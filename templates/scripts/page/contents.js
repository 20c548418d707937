// Marks in the contents bar the section that is being read.

function markPlaceInContents() {
  const links = findAll(document, "nav a", HTMLAnchorElement);

  function mark() {
    const begun = links.filter(link => {
      const section = document.getElementById(link.hash.slice(1));
      return section && section.getBoundingClientRect().top < innerHeight / 5;
    });
    const current = begun.pop() || links[0];
    for (const link of links) {
      if (link === current) link.setAttribute("aria-current", "true");
      else link.removeAttribute("aria-current");
    }
  }

  addEventListener("scroll", mark, { passive: true });
  mark();
}
