"""Draws the exhibits, writes the pieces that the chapters include, and has Quarto render them."""
