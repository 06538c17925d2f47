# The kernel, C and sigma are under `svm` in params.yaml.
_target_: trynext.models.svm.learner.SupportVectorMachine
