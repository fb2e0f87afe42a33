"""Plans runs, applies them to a target and judges what comes back."""
