# K-means. K is `select.clusters` in params.yaml, and the starts are under `clustering`.
_target_: trynext.models.kmeans.search.KMeans
steps: 300 # the most steps of one start
first_sample: 1000 # every start runs on about this many rows; the best go on to more
