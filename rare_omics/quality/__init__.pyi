from ._check import check as check
from .findings import SampleCheck as SampleCheck
