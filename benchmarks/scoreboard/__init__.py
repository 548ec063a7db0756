"""Speed, memory and error rates of every analysis, for docs/scoreboard.md."""
