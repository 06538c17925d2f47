"""Every threshold behind a choice, a verdict or a finding, with its reason.

Sizes that only bound time or memory, or fit a page, stand beside their code, as do a learner's own defaults.
"""

# A difference below this share of its scale is rounding error.
ROUNDING = 1e-9
