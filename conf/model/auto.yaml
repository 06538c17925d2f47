# The files of this folder that model=auto tries, for each kind of task. Add your own to a list.
supervised: [linear, logistic, boosted_trees, neural_network, svm, embedded_network]  # simplest first: the earlier wins a tie
clustering: [kmeans]
pca: [pca]
anomaly: [gaussian, multivariate_gaussian]
recommender: [collaborative, content_based]
