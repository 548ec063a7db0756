from .refine import Refinement as Refinement
from .refine import aggregate as aggregate
from .refine import split as split
from .trees import ClusterTree as ClusterTree
from .trees import merge_tree as merge_tree
from .trees import split_tree as split_tree
