"""The one scorer: metrics, significance, reports and human evaluation."""
