from . import batch as batch
from . import datasets as datasets
from . import mfa as mfa
from . import mutations as mutations
from . import pathways as pathways
from . import differential as differential
from . import meta as meta
from . import genetics as genetics
from . import networks as networks
from . import power as power
from . import fetch as fetch
from . import io as io
from . import simulate as simulate
from . import subtypes as subtypes
from . import reference as reference
from . import risk as risk
from . import survival as survival
from . import workshop as workshop
from .core.errors import ConvergenceWarning as ConvergenceWarning
from .core.errors import InputError as InputError
from .core.errors import InputWarning as InputWarning
from .core.export import write_tables as write_tables
from .core.result import Result as Result
from .data.cohort import Cohort as Cohort
from .io._read_cohort import read_cohort as read_cohort
from .reporting._report import report as report

__version__: str
