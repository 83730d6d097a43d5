"""Stamps that do not fit their neighbours: a stray 0, a single wild one, and those of a clock that is not yet set."""

from collections.abc import Callable

import numpy as np

from impulse.ingestion.normalize.clock import DAY, SECOND, UNIX_FROM, Mask, Rows, Times, is_real, usual_step

_FAR = 300 * SECOND
_FEW_ROWS = 5
_YEAR = 365 * DAY


def fitting_rows(times: Times) -> Rows | None:
    """Return the rows whose stamps can be believed, or `None` if those are all. Time must mostly run forward."""
    checks: list[Callable[[Times], Mask | None]] = [_zeros, _lone, _lone_ends, _far_ends, _unset, _far_few]
    if not np.any(times[1:] < times[:-1]):
        checks = [_far_ends, _unset, _far_few] if len(times) and times[-1] - times[0] > DAY else [_far_ends]
    rows = None
    for strays in checks:
        if len(times) > 2 and (found := strays(times)) is not None and found.any():
            kept = np.flatnonzero(~found)
            times, rows = times[kept], kept if rows is None else rows[kept]
    return rows


def _zeros(times: Times) -> Mask:
    """A 0 is no restart if time then goes on from where it was."""
    found: Mask = times == 0
    zeros, others = np.flatnonzero(found), np.flatnonzero(~found)
    if len(zeros) and len(others):
        places = np.searchsorted(others, zeros)
        before, after = (times[others.take(at, mode="clip")] for at in (places - 1, places))
        is_last = (places == len(others)) & (zeros == len(times) - 1) & (before > 0)
        found[zeros] = ((after > before) & ((before > 0) | (after < 0))) | is_last
    return found


def _lone(times: Times) -> Mask:
    before, this, after = times[:-2], times[1:-1], times[2:]
    away = np.maximum(before - this, this - after)
    return _without_place(
        times, np.flatnonzero((after >= before) & (away > np.maximum(_near(times), after - before))) + 1
    )


def _lone_ends(times: Times) -> Mask:
    steps_back = np.array([times[0] - times[1], times[-2] - times[-1]])
    return _without_place(times, np.array([0, len(times) - 1])[steps_back > _near(times)])


def _without_place(times: Times, suspects: Rows) -> Mask:
    """A row that fills a hole among the others is only out of order. So are many such rows."""
    found = np.zeros(len(times), np.bool_)
    if len(suspects):
        others, own = np.sort(np.delete(times, suspects), kind="stable"), times[suspects]
        at = np.searchsorted(others, own)
        nearest = np.abs(others.take([at - 1, at], mode="clip") - own).min(axis=0)
        outside = ((at == 0) | (at == len(others))) & (nearest > _near(others))
        crowded = (nearest <= usual_step(others) / 2) & (len(suspects) <= 3 + len(times) / 10)
        found[suspects] = (outside | crowded) & (2 * len(suspects) < len(others) + 1)
    return found


def _near(times: Times) -> float:
    return max(SECOND, 10.0 * usual_step(times))


def _far_ends(times: Times) -> Mask | None:
    """A first or last stamp may be in order, and yet much further from the others than those last in all."""
    gaps = {0: int(times[1] - times[0]), -1: int(times[-1] - times[-2])}
    if max(gaps.values()) <= _FAR or len(times) < 4:
        return None
    inner, found = np.diff(times[1:-1]), np.zeros(len(times), np.bool_)
    span = max(int(np.ptp(times[1:-1])), SECOND)
    for end, gap in gaps.items():
        steps = inner[:5] if end == 0 else inner[-5:]
        # A signal that is logged on change may well keep its first value for hours.
        is_steady = len(steps) > 1 and steps.max() / 2 <= steps.min()
        found[end] = gap > max(10 * span, _FAR if is_steady else _YEAR)
    return found


def _unset(times: Times) -> Mask | None:
    """Until it is set, a clock counts from some day years ago, mostly a 1 January."""
    latest = int(times.max())
    if latest < UNIX_FROM or latest - int(times.min()) < _YEAR:
        return None
    ordered = np.sort(times, kind="stable")
    for at in np.flatnonzero(np.diff(ordered) > max(_YEAR, 1000.0 * usual_step(ordered)))[::-1]:
        last, following = int(ordered[at]), int(ordered[at + 1])
        is_brief = last - int(ordered[0]) < 600 * SECOND and 4 * (at + 1) < len(times)
        if following - last > 10 * (latest - following) and (is_brief or not is_real(last)):
            return times <= last
    return None


def _far_few(times: Times) -> Mask | None:
    """A clock may show a wrong day for a few rows, and keep its pace in them."""
    if np.ptp(times) < DAY:
        return None
    ordered = np.sort(times, kind="stable")
    for count in range(2, min(_FEW_ROWS, len(times) // 4) + 1):
        for few, rest in ((ordered[:count], ordered[count:]), (ordered[-count:], ordered[:-count])):
            gap = max(int(rest[0] - few[-1]), int(few[0] - rest[-1]))
            if gap > max(DAY, 10 * int(rest[-1] - rest[0])) and np.diff(few).max() <= 2 * usual_step(rest):
                result: Mask = (times >= few[0]) & (times <= few[-1])
                return result
    return None
