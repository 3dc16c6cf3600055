"""Outlines and paths as arrays of points, with x to the right and y downwards."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import CubicHermiteSpline

Points = NDArray[np.float64]

POINTS_PER_KNOT = 10
_TURN = np.linspace(0, 2 * np.pi, 64, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)])
_ALONG = np.linspace(0, 1, 12)[:, None]
# A rational Bézier curve with these weights is a true quarter circle at a right angle.
_CORNER = np.hstack([(1 - _ALONG) ** 2, 2**0.5 * _ALONG * (1 - _ALONG), _ALONG**2])
_CORNER /= _CORNER.sum(axis=1, keepdims=True)


def rotate(points: ArrayLike, degrees: float) -> Points:
    """Turn clockwise about the origin."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.asarray(points, float) @ np.array([[cos, sin], [-sin, cos]])


def shrink(points: Points, factor: ArrayLike, centre: ArrayLike) -> Points:
    return (points - np.asarray(centre)) * np.asarray(factor) + np.asarray(centre)


def mirror(half: ArrayLike) -> Points:
    """Complete a right half whose first and last points lie on the axis."""
    right = np.asarray(half, float)
    return np.vstack([right, right[-2:0:-1] * (-1, 1)])


def trace_ellipse(centre: ArrayLike, radii: ArrayLike, degrees: float = 0) -> Points:
    ring = _CIRCLE * np.asarray(radii)
    return (rotate(ring, degrees) if degrees else ring) + np.asarray(centre)


def trace_box(left: float, top: float, right: float, bottom: float, radius: float = 0) -> Points:
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)
    return round_corners(corners, radius) if radius else corners


def trace_curve(knots: ArrayLike) -> Points:
    """A Catmull-Rom spline through the knots, which may carry more columns than x and y."""
    through = np.asarray(knots, float)
    steps = np.arange(len(through))
    spline = CubicHermiteSpline(steps, through, np.gradient(through, axis=0))
    return spline(np.linspace(0, steps[-1], POINTS_PER_KNOT * steps[-1] + 1))


def trace_loop(knots: ArrayLike) -> Points:
    """A smooth closed outline through the knots."""
    through = np.asarray(knots, float)
    curve = trace_curve(np.vstack([through[-1:], through, through[:2]]))
    return curve[POINTS_PER_KNOT : -POINTS_PER_KNOT - 1]


def round_corners(corners: ArrayLike, radius: float) -> Points:
    here = np.asarray(corners, float)
    ends = []
    for shift in (1, -1):
        edge = np.roll(here, shift, axis=0) - here
        ends.append(here + edge * np.minimum(radius / np.hypot(*edge.T), 0.499)[:, None])
    return (_CORNER @ np.stack([ends[0], here, ends[1]], axis=1)).reshape(-1, 2)


def bend(corners: ArrayLike, radius: float) -> Points:
    """An open path with round bends, as a pipe has."""
    path = np.asarray(corners, float)
    bends = round_corners(path, radius)[len(_CORNER) : -len(_CORNER)]
    return np.vstack([path[:1], bends, path[-1:]])


def find_normals(path: Points) -> Points:
    ahead = np.diff(path, axis=0)
    ahead /= np.hypot(*ahead.T)[:, None]
    ahead = np.vstack([ahead[:1], ahead[1:] + ahead[:-1], ahead[-1:]])
    return ahead[:, ::-1] * (1, -1) / np.hypot(*ahead.T)[:, None]
