"""One visual style, and the chart forms that experiments share."""
