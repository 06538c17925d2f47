# Low-rank factorisation of ratings. Ranks are under `recommender` in params.yaml; lambda is `select.lambdas`.
_target_: trynext.models.recommender.learners.Collaborative
sweeps: 10 # of alternating least squares
bias_penalty: 3.0 # a user's or item's bias is shrunk as if by this many average ratings
