"""Charts and the HTML report, drawn from tidy tables."""
