"""Distances on the Earth, and the nearest places to each."""

import numpy as np

from samewise.arrays import Bools, Floats
from samewise.evidence.columns import Predicate, Text, both_orders, pair_numbers, ranked
from samewise.evidence.notes import note_values
from samewise.evidence.settings import partners
from samewise.jit import thread_count

_EARTH_KM = 6371.0088


def _on_earth(latitude: Floats, longitude: Floats, caller: str) -> Bools:
    valid = (np.abs(latitude) <= 90) & (np.abs(longitude) <= 360)
    wrong = {f"{north:g}, {east:g}" for north, east in zip(latitude[~valid], longitude[~valid], strict=True)}
    note_values(f"{caller} left out {{}}: a place is a latitude, then a longitude, in degrees.", list(wrong))
    return valid


def _haversine(north1: Floats, east1: Floats, north2: Floats, east2: Floats) -> Floats:
    across, along = np.sin(np.radians(north2 - north1) / 2), np.sin(np.radians(east2 - east1) / 2)
    squared = across**2 + np.cos(np.radians(north1)) * np.cos(np.radians(north2)) * along**2
    distances: Floats = 2 * _EARTH_KM * np.arcsin(np.sqrt(np.clip(squared, 0.0, 1.0)))
    return distances


def km(north1: Floats, east1: Floats, north2: Floats, east2: Floats) -> Floats:
    valid = _on_earth(np.append(north1, north2), np.append(east1, east2), "km").reshape(2, -1).all(axis=0)
    return np.where(valid, _haversine(north1, east1, north2, east2), np.nan)


def nearby(predicate: Predicate, nearest: float) -> tuple[Text, Text, Floats]:
    from scipy.spatial import KDTree

    text, north, east = predicate
    ids, records = ranked(text)
    order = np.lexsort((records, east, north))
    order = order[_on_earth(north, east, "nearby")[order]]
    records, north, east = records[order], north[order], east[order]
    count = len(records)
    most = partners(nearest, "nearby", count)

    latitude, longitude = np.radians(north), np.radians(east)
    points = np.c_[
        np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)
    ]
    # A tree cannot split records at one spot, so they are strung out, far less than a millimetre apart.
    moved = (np.diff(north, prepend=np.nan) != 0) | (np.diff(east, prepend=np.nan) != 0)
    points[:, 0] += 1e-14 * (np.arange(count) - np.flatnonzero(moved)[np.cumsum(moved) - 1])
    b = KDTree(points).query(points, most + 1, workers=thread_count())[1].reshape(-1)
    a = np.repeat(np.arange(count), most + 1)
    a, b = a[b < count], b[b < count]

    # A record may have several places. A pair keeps its shortest distance.
    distances = _haversine(north[a], east[a], north[b], east[b])
    low, high = np.minimum(records[a], records[b]), np.maximum(records[a], records[b])
    pairs = pair_numbers(low, high)
    kept = np.lexsort((distances, pairs))
    kept = kept[(np.diff(pairs[kept], prepend=-1) > 0) & (low != high)[kept]]
    return *both_orders(ids, low[kept], high[kept]), np.tile(distances[kept], 2)
