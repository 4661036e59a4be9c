from . import datasets as datasets
from . import plot as plot
from .compare.clusters import Clusters as Clusters
from .compare.clusters import cluster as cluster
from .compare.pairwise import pair_counts as pair_counts
from .compare.pairwise import similarity as similarity
from .compare.space import distance_decay as distance_decay
from .compare.space import mantel as mantel
from .compare.windows import local_similarity as local_similarity
from .detection.detector import detect as detect
from .follow.graph import FollowGraph as FollowGraph
from .follow.points import follow_points as follow_points
from .io.events import read_events as read_events
from .io.series import read_series as read_series
from .model.errors import InputError as InputError
from .model.errors import LimitError as LimitError
from .model.errors import StesWarning as StesWarning
from .model.matrix import EventMatrix as EventMatrix
from .model.table import event_table as event_table

__version__: str
