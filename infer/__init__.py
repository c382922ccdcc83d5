"""All that a model folder can do: embed, search, transfer, score, figures, report. It never imports torch."""
