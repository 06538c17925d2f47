# Layers and form are under `network` in params.yaml; the penalties are `select.lambdas`.
_target_: trynext.models.network.learner.NeuralNetwork
