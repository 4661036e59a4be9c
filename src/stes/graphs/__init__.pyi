from .evidence import graph_cascades as graph_cascades
from .evidence import graph_events as graph_events
from .export import describe_graph as describe_graph
from .export import graphs_to_networkx as graphs_to_networkx
from .inference.graph_tests import graph_chance as graph_chance
from .mining import mine_graphs as mine_graphs
from .shapes import nodes_and_edges as nodes_and_edges
from .worlds.listing import list_worlds as list_worlds
