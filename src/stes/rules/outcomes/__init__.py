"""Predict an outcome from the rules that hold by a landmark time, and score new cases."""
