"""Climate networks: the pairs of sites whose events are synchronous, and what they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stes.chance import ALPHA
from stes.compare.engine.cells import Cells
from stes.compare.engine.request import forward_steps, id_order, one_matrix
from stes.compare.inference.rounds import warn_of_floor
from stes.compare.networks.links import BIN_EDGES, Positions, search
from stes.compare.networks.synchrony import Synchrony
from stes.compare.places import Places
from stes.model import share
from stes.model.matrix import EventMatrix, bits
from stes.model.space import Space
from stes.model.time import Duration
from stes.runtime import Client, Floats, InputError, Ints, counted, fits_in_memory, listing, warn

_EVENT_BYTES = 60


@dataclass(frozen=True, eq=False, repr=False)
class EventNetwork:
    """The links between sites whose events are more synchronous than chance.

    Get one from `event_network`. Distances are in kilometres, or in the unit of `x` and `y`.

    Parameters
    ----------
    links
        A row for each link, strongest first. `strength` is the event synchronisation of `site` and
        `other`, from 0 to 1. `lead` is the part of it in which `site` is first, less the part in
        which it is second; `site` is the one that leads. `ratio` is the number of synchronous
        events over that expected by chance. `distance`, `p` and `q` follow.
    nodes
        A row for each site. `links` counts its links, and `degree` weights each by the area of
        the cell at its other end, over the mean area. `divergence` is in minus out strength: it is
        positive where events arrive, and negative where they begin. `link_length` is the mean
        distance of its links.
    lengths
        A row for each bin of distance, `from` and `to`, with its tested `pairs` and its `links`.
    pairs
        The number of pairs that were tested.
    unit
        The unit of distance: "km", or "" on a plane.
    surrogates
        The null model, in words.
    """

    links: pd.DataFrame
    nodes: pd.DataFrame
    lengths: pd.DataFrame
    pairs: int
    unit: str
    surrogates: str

    @property
    def degree(self) -> pd.Series:
        """Each site's area-weighted degree. Off a grid, that is its number of links."""
        return self.nodes["degree"]

    def links_to(self, region: Sequence[Any] | pd.Index) -> pd.Series:
        """Find where the links of a region lead.

        Parameters
        ----------
        region
            The ids of the region's sites.

        Returns
        -------
        For every site, the share of the region's other sites that it is linked with.
        """
        sites = self.nodes.index
        if not len(region) or len(unknown := pd.Index(region).difference(sites)):
            raise InputError(
                f"There is no site {listing(unknown) if len(region) else 'in the region'}."
            )
        inside = sites.isin(region)
        site, other = (self.links[end].cat.codes.to_numpy() for end in ("site", "other"))
        counts = _at_ends(site, other, inside[other], inside[site], len(sites))
        others = inside.sum() - inside
        return pd.Series(counts / np.where(others, others, np.nan), sites, name="share_of_region")

    def __repr__(self) -> str:
        links, sites = counted(len(self.links), "link"), counted(len(self.nodes), "site")
        return f"<EventNetwork: {links} among {sites}, of {counted(self.pairs, 'pair')} tested>"


def event_network(
    events: EventMatrix,
    *,
    within: Duration,
    max_q: float = ALPHA,
    onsets: bool = True,
    period: Duration | None = None,
    client: Client = None,
) -> EventNetwork:
    """Link the sites whose events are synchronous, testing every pair without a square matrix.

    Two events are synchronous if they are at most `within` apart, and closer than half the time
    from either to the next or the previous event at its site. Each pair's count of them is tested
    against the null model of `stes.significance`. Its p comes from the exact mean, variance and
    skew of the count over all permutations, so nothing is random and no p is too small to reach.

    Parameters
    ----------
    events
        An `EventMatrix`, of a grid or of stations.
    within
        The longest delay between synchronous events, in steps or as a duration.
    max_q
        The false discovery rate. It holds among all links, and within each doubling of distance.
    onsets
        Whether a run of event steps counts once, at its first step.
    period
        The steps in a year, where time is plain numbers, as in `stes.significance`.
    client
        A Dask client to run the work on. By default it runs on this machine's threads.

    Returns
    -------
    An `EventNetwork`, with the `links`, each site's `degree`, and the distribution of `lengths`.

    References
    ----------
    Boers, Goswami, Rheinwalt, Bookhagen, Hoskins and Kurths (2019), Complex networks reveal global
    pattern of extreme-rainfall teleconnections, Methods.

    Examples
    --------
    >>> storms = np.random.default_rng(0).random((4, 3650)) < 0.03
    >>> storms[1] = np.roll(storms[3], 2)
    >>> network = event_network(EventMatrix.from_array(storms), within=3)
    >>> network.links[["site", "other"]].to_numpy().tolist(), network.degree.tolist()
    ([[3, 1]], [0.0, 1.0, 0.0, 1.0])
    """
    events = one_matrix(events)
    reach = min(forward_steps(events, "within", within), events.shape[1])
    max_q = share("max_q", max_q, zero=False)
    cycle = None if period is None else forward_steps(events, "period", period, 2)
    if events.shape[0] < 2 or not events.shape[1]:
        raise InputError("A network needs at least two sites, and some steps.")
    what = f"The events of {events.shape[0]:,} sites"
    fits_in_memory(_EVENT_BYTES * int(events.offsets[-1]), what, "Use a coarser grid.")
    order = id_order(events.sites)
    cells = Cells.of(events.onsets() if onsets else events).sites(order)
    synchrony = Synchrony.of(cells, events.edges, reach, cycle)
    _warn_of_lost_events(cells, synchrony.cells)
    positions = _positions(events, order)
    links, tested = search(synchrony, positions, max_q, client)
    if links.empty and tested.any():
        warn_of_floor([synchrony.model], int(tested.sum()))

    ends = {end: order[links[end]].astype(np.int32) for end in ("site", "other")}
    named = {end: pd.Categorical.from_codes(at, events.sites) for end, at in ends.items()}
    return EventNetwork(
        links=links.drop(columns="bin").assign(**named),
        nodes=_nodes(events, links, ends["site"], ends["other"]),
        lengths=_lengths(links["bin"].to_numpy(), tested),
        pairs=int(tested.sum()),
        unit="km" if positions.space.lonlat else "",
        surrogates=synchrony.model.layout.description,
    )


def _warn_of_lost_events(given: Cells, used: Cells) -> None:
    lost = bits.count(given.events & ~used.events).sum() / max(1, bits.count(given.events).sum())
    if lost > 0.25:
        warn(
            f"{lost:.0%} of the events are left out, as their site has a gap on the same date of a "
            "neighbouring year. With so many gaps, `significance` finds more."
        )


def _positions(events: EventMatrix, order: Ints) -> Positions:
    places = Places.of(events)
    if places is None:
        return Positions(Space(lonlat=False), *np.full((2, len(order)), np.nan))
    x, y = (each.reindex(events.sites).to_numpy()[order] for each in (places.x, places.y))
    return Positions(Space(places.lonlat), x, y)


def _nodes(events: EventMatrix, links: pd.DataFrame, site: Ints, other: Ints) -> pd.DataFrame:
    count, areas = len(events.sites), _relative_areas(events)
    number = _at_ends(site, other, None, None, count)
    lead, distance = links["lead"].to_numpy(), links["distance"].to_numpy()
    measures = {
        "links": number,
        "degree": _at_ends(site, other, areas[other], areas[site], count).astype(np.float64),
        "divergence": _at_ends(site, other, -lead, lead, count).astype(np.float64),
        "link_length": _at_ends(site, other, distance, distance, count)
        / np.where(number, number, np.nan),
    }
    return pd.DataFrame(measures, events.sites.rename("site"))


def _at_ends(site: Ints, other: Ints, at_site: Any, at_other: Any, count: int) -> Floats:
    """Sum, for each of `count` sites, what its links give to their two ends; None gives 1."""
    return np.asarray(np.bincount(site, at_site, count) + np.bincount(other, at_other, count))


def _relative_areas(events: EventMatrix) -> Floats:
    """Return the area of each site's cell over their mean, or 1 for sites that are on no grid."""
    grid = events.grid
    if grid is None or min(grid.shape) < 2:
        return np.ones(len(events.sites))
    x, y = (grid.x, grid.y) if grid.x.ndim == 2 else np.meshgrid(grid.x, grid.y)
    points = Space(grid.lonlat).cartesian(x.ravel(), y.ravel()).reshape(*grid.shape, 3)
    along, across = (np.gradient(points, axis=axis) for axis in (0, 1))
    areas = np.linalg.norm(np.cross(along, across), axis=2)
    own = areas.ravel()[grid.cells(events.site_table)]
    return np.asarray(own / own.mean())


def _lengths(bins: Ints, tested: Ints) -> pd.DataFrame:
    """Tabulate the pairs and the links in each bin of distance that has any pair."""
    used = np.flatnonzero(tested[: len(BIN_EDGES)])
    counts = {"pairs": tested[used], "links": np.bincount(bins, minlength=len(tested))[used]}
    return pd.DataFrame({"from": np.append(0, BIN_EDGES)[used], "to": BIN_EDGES[used], **counts})
