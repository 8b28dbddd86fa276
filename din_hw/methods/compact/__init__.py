"""The compact method: a network of four-input hard nodes, searched for within a LUT budget."""
