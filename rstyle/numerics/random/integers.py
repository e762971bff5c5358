"""Uniform positions below a limit. The caller holds the stream's lock.

R builds a candidate from 16 bits of each uniform, and rejects it if it reaches the limit.
"""

import math
from collections.abc import Callable

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.numerics.random.continuous import uniforms
from rstyle.numerics.random.stream import BLOCK, STREAM

# For so few draws, or under so low a limit, a Python loop is quicker than setting up arrays.
_FEW, _LOW = 100, 1024


def _bits(n: int) -> tuple[int, int]:
    """The bits in a candidate for a position below n, and the uniforms that supply them."""
    bits = (n - 1).bit_length()
    return bits, bits // 16 + 1


def _candidates(n: int, count: int, overlapping: bool = False) -> tuple[Ints, int]:
    """The next candidates (or one from each uniform on), and how many uniforms each takes."""
    bits, width = _bits(n)
    stride = 1 if overlapping else width
    pieces = (STREAM.peek((count - 1) * stride + width) * 65536).astype(np.int64)
    candidates = pieces[::stride][:count]
    for piece in range(1, width):
        candidates = candidates << 16 | pieces[piece::stride][:count]
    return candidates & (1 << bits) - 1, width


def _rounded_below(limits: Ints) -> Ints:
    """One position below each limit, as R drew them before version 3.6."""
    if limits[0] < 2**31:
        return (limits * uniforms(len(limits))).astype(np.int64)
    pairs = uniforms(2 * len(limits))
    return (limits * ((np.floor(pairs[::2] * 2**25) + pairs[1::2]) / 2**25)).astype(np.int64)


def below(n: int, size: int) -> Ints:
    """Independent positions below n."""
    if STREAM.rounding:
        return _rounded_below(np.full(size, n))
    positions = np.empty(size, dtype=np.int64)
    done = 0
    while done < size:
        candidates, width = _candidates(n, min(2 * (size - done) + 8, BLOCK))
        kept = np.flatnonzero(candidates < n)[: size - done]
        positions[done : done + len(kept)] = candidates[kept]
        done += len(kept)
        STREAM.skip(width * (int(kept[-1]) + 1 if done == size else len(candidates)))
    return positions


def below_then(choose: Callable[[Ints, Floats], Ints], n: int, size: int) -> Ints:
    """What `choose` makes of independent positions below n, each followed by a uniform."""
    if STREAM.rounding:
        fractions, wholes = np.modf(uniforms(size) * n)
        return choose(wholes.astype(np.int64), fractions)
    # Where a draw begins depends on every draw before it. So a candidate is made at each place in
    # the stream, and only then are those that follow on from each other picked out.
    chosen = np.empty(size, dtype=np.int64)
    done = 0
    while done < size:
        candidates, width = _candidates(n, min(3 * (size - done), BLOCK), overlapping=True)
        passes = candidates < n
        starts = _chain(width + passes)
        kept = starts[passes[starts]][: size - done]
        following = STREAM.peek(len(candidates) + width)[kept + width]
        chosen[done : done + len(kept)] = choose(candidates[kept], following)
        done += len(kept)
        last = kept[-1] if done == size else starts[-1]
        STREAM.skip(int(last + width + passes[last]))
    return chosen


def _chain(lengths: Ints) -> Ints:
    """The places reached from 0, moving on by the length of each."""
    end = len(lengths)
    # Python walks in strides of up to 16 attempts, and NumPy fills in between.
    jumps = [np.append(np.minimum(np.arange(end) + lengths, end), end)]
    for _ in range(min(4, end // 256)):
        jumps.append(jumps[-1].take(jumps[-1]))
    stride = jumps.pop().data
    visited, at = [], 0
    while at < end:
        visited.append(at)
        at = stride[at]
    starts = np.array(visited)
    for jump in reversed(jumps):
        starts = np.column_stack([starts, jump[starts]]).ravel()
    return starts[starts < end]


def below_shrinking(n: int, size: int) -> Ints:
    """A position below n, one below n - 1, and so on."""
    if STREAM.rounding:
        return _rounded_below(np.arange(n, n - size, -1))
    positions = np.empty(size, dtype=np.int64)
    done = 0
    while done < size:
        limit, left = n - done, size - done
        found = (_one_by_one if left <= _FEW or limit <= _LOW else _together)(limit, left)
        positions[done : done + len(found)] = found
        done += len(found)
    return positions


def _one_by_one(limit: int, wanted: int) -> list[int]:
    """The first of the positions that are wanted: those whose candidates are of one width."""
    candidates, width = _candidates(limit, 2 * wanted + 8)
    mask, last = (1 << _bits(limit)[0]) - 1, limit - wanted
    pause, found, rejected = max(last, (mask + 1) // 2), [], 0
    for candidate in candidates.tolist():
        if (candidate := candidate & mask) >= limit:
            rejected += 1
            continue
        found.append(candidate)
        if (limit := limit - 1) == pause:  # at a power of two, candidates lose a bit
            if limit == last or _bits(limit)[1] < width:
                break
            mask, pause = mask >> 1, max(last, limit // 2)
    STREAM.skip(width * (len(found) + rejected))
    return found


def _together(limit: int, wanted: int) -> Ints:
    """The first of the positions that are wanted, at most until the limit is a power of two."""
    wanted = min(wanted, limit - (1 << _bits(limit)[0] - 1))
    candidates, width = _candidates(limit, min(2 * wanted + 8, 12 * math.isqrt(limit), BLOCK))
    kept = _accepted(candidates, limit, wanted)
    STREAM.skip(width * (int(kept[-1]) + 1 if len(kept) == wanted else len(candidates)))
    return candidates[kept]


def _accepted(candidates: Ints, limit: int, wanted: int) -> Ints:
    """Where the first `wanted` candidates lie under a limit that each success lowers by one."""
    possible = np.flatnonzero(candidates < limit)
    # A candidate passes if enough of those before it failed; for most, none need have.
    failures_needed = candidates[possible] + np.arange(1 - limit, 1 - limit + len(possible))
    doubtful = np.flatnonzero(failures_needed > 0)
    failed: list[int] = []
    for at, needed in zip(doubtful.tolist(), failures_needed[doubtful].tolist(), strict=True):
        if len(failed) < needed:
            failed.append(at)
    possible[failed] = -1
    return possible[possible >= 0][:wanted]
