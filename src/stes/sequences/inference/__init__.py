"""Tests of sequences against a null model."""
