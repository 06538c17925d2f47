# Principal component analysis. The variance to retain is under `pca` in params.yaml.
_target_: trynext.models.pca.Pca
