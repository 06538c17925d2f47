# LightGBM. Leaves, rate and rounds are under `trees` in params.yaml.
# Any other key here is a LightGBM parameter, such as `min_data_in_leaf: 50`.
_target_: trynext.models.trees.learner.BoostedTrees
