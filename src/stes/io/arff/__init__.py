"""Weka's ARFF format, with WPI's sequences, events and sets."""
