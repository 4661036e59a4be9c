from .labels import LabelTest as LabelTest
from .labels import case_bits as case_bits
from .labels import case_marks as case_marks
from .multiple_testing import benjamini_hochberg as benjamini_hochberg
from .multiple_testing import permutation_p as permutation_p
