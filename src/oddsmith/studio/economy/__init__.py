"""The page of an economy: its items, sliders and curves, with prices that follow them."""
