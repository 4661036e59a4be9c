from .gauges import gauge_network as gauge_network
