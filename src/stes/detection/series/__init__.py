"""The reading of observed series: their layout, their tiles, and resampling to regular steps."""
