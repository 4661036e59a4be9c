from .cascades import hazard_reports as hazard_reports
from .catchments import catchment_events as catchment_events
from .gauges import gauge_network as gauge_network
from .patients import patient_events as patient_events
from .regions import drifting_regions as drifting_regions
from .triggered import triggered_events as triggered_events
