eachWidget("worksheet", root => {
  findOne(root, ".print-sheet", HTMLButtonElement).addEventListener("click", () => print());
});
