"""From counts to points and flags."""
