from .refine import Refinement as Refinement
from .refine import aggregate as aggregate
from .refine import split as split
from .trees import ClusterTree as ClusterTree
from .growing import merge_tree as merge_tree
from .growing import split_tree as split_tree
