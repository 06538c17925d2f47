"""What a file in conf/effort/ holds. A key that it leaves out has the value of `quick`."""

from typing import Annotated

from trynext.settings.section import Section, about


class EffortOptions(Section, frozen=True):
    cv_rows: Annotated[int, about("split.folds=auto uses folds if the CV part has fewer rows.", ge=0)] = 200
    search: Annotated[float, about("Multiplies the work of choosing a model.", gt=0)] = 1.0
    models: Annotated[float, about("Multiplies the work that a learner may put into one model.", gt=0)] = 1.0
    refits: Annotated[int, about("Final fits of trees and networks that model=auto averages.", ge=1)] = 1
    curves: Annotated[float, about("Multiplies the work of the learning curve.", gt=0)] = 1.0
    remedies: Annotated[float, about("Multiplies the work of trying remedies.", gt=0)] = 1.0
    features: Annotated[float, about("Multiplies the work of the feature search; 0 skips it.", ge=0)] = 0.0
