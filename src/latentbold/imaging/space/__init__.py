"""Images on grids, and the regions and atlases in them."""
