"""Binomial coefficients for a caller that asks for one near another."""

from math import comb, perm

_NEAR = 128
_last = [(0, 0, 1)]  # n, k and their coefficient, replaced in one assignment


def binomial(n: int, k: int) -> int:
    """`math.comb(n, k)`, by a few small factors from the one before where that is near."""
    m, j, value = _last[0]
    if not 0 <= k <= n:
        return comb(n, k)
    if n == m and k == j - 1:
        value = value * j // (n - k)
    elif abs(n - m) + abs(k - j) > _NEAR:
        value = comb(n, k)
    else:
        above = below = 1
        for top, bottom in ((n, m), (j, k), (m - j, n - k)):  # the factor top! / bottom!
            if top > bottom:
                above *= perm(top, top - bottom)
            else:
                below *= perm(bottom, bottom - top)
        value = value * above // below
    _last[0] = n, k, value
    return value
