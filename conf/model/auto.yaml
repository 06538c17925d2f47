# The files of this folder that model=auto tries, for each kind of task. Add your own to a list.
# Simplest first: the earlier wins a tie.
supervised: [linear, logistic, boosted_trees, neural_network, svm, embedded_network, boosted_extra_trees]
clustering: [kmeans]
pca: [pca]
anomaly: [gaussian, multivariate_gaussian]
recommender: [collaborative, content_based]
