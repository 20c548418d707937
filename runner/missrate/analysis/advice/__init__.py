"""What to change in a program: changes of layout to try, other cures, and the choice among them."""
