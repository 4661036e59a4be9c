"""This package plots results about sites, as maps, matrices, curves and scores."""
