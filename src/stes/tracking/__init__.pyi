from .lineage import lifetimes as lifetimes
from .tracker import track as track
