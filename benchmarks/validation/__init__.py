"""Order, verdicts, accuracy and thresholds against known answers, with peers beside us."""
