"""Thresholds that differ by site: percentiles of a baseline period, or arrays that are given."""
