# Whole kernels, checked against plain C.
