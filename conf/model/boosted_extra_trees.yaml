# As boosted_trees, but each column offers one random split in place of its best.
_target_: trynext.models.trees.extra.BoostedExtraTrees
