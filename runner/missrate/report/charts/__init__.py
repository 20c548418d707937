"""Charts are laid out as shapes, which svg.py and pdf.py write to files, inline.py to pages."""
