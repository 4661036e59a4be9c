"""The steps and report sections that all analyses of sites share."""
