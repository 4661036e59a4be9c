"""A series as detection sees it: its layout, its regular time steps, and its tiles."""
