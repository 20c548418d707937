// This runs in the head, so that the page is laid out once.
document.documentElement.classList.add("has-scripts");

addEventListener("DOMContentLoaded", () => {
  findAll(document, "[data-rows]", HTMLElement).forEach(makeSortable);
  const listings = findAll(document, ".listing:not([data-shade=''])", HTMLTableElement);
  for (const section of new Set(listings.map(listing => listing.closest("section")))) {
    offerShading(listings.filter(listing => listing.closest("section") === section));
  }
  followLinks();
  markPlaceInContents();
  unfoldForPrinting();
});
