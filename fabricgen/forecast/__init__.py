"""Forecasts demand, and what to order to meet it."""
