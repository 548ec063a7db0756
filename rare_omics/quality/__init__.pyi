from ._check import check as check
from .findings import SampleCheck as SampleCheck
from ._purity import Purity as Purity
from ._purity import purity as purity
