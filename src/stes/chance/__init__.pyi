from .multiple_testing import benjamini_hochberg as benjamini_hochberg
from .multiple_testing import permutation_p as permutation_p
