"""Charts: bars.py and curves.py lay one out as shapes, which svg.py and pdf.py write."""
