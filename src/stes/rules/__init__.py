"""Interval patterns and temporal rules (Pray and Ruiz): which arrangements in time recur?"""
