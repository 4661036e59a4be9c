"""Detectors other than threshold rules: functions, anomalies, shapes and learned models."""
