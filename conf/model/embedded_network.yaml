# A network with embedded numbers and several heads. Layers, passes and rate are under `network` in params.yaml.
_target_: trynext.models.embedded.learner.EmbeddedNetwork
heads: 4 # outputs that share the layers and are averaged
bins: 16 # of each number's quantiles
