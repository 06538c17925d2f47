# Linear regression. Its grid is select.degrees x select.lambdas; see also linear.* and optimizer.*.
_target_: trynext.models.linear.learners.LinearRegression
