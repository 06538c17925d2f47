# A regression for each user on the item features in `data.items`. Lambda is `select.lambdas`.
_target_: trynext.models.recommender.learners.ContentBased
bias_penalty: 3.0 # a user's or item's bias is shrunk as if by this many average ratings
