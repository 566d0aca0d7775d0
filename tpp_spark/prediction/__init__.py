"""Link and prominence prediction: candidates, labels, training, evaluation, scoring."""
