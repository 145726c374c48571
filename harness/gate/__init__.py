"""The accuracy gate: baselines, the comparison with them, and its report for CI."""
