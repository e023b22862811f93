"""Find each option position's mean and worst profit over market scenarios.

An ElementwiseKernel prices European options with the Black-Scholes formula. Array
expressions apply each scenario and collect the profits. The check reprices a sample.
"""

import math

import cupy as cp
import numpy as np

from workload import check, wants_other_input

black_scholes = cp.ElementwiseKernel(
    "float64 spot, float64 strike, float64 years, float64 vol, bool is_call, "
    "float64 rate",
    "float64 price",
    """
    double spread = vol * sqrt(years);
    double d1 = (log(spot / strike) + (rate + 0.5 * vol * vol) * years) / spread;
    double discounted = strike * exp(-rate * years);
    double call = spot * normcdf(d1) - discounted * normcdf(d1 - spread);
    price = is_call ? call : call - spot + discounted;
    """,
    "black_scholes",
)


def main(n: int, scenarios: int, rate: float, seed: int) -> None:
    rng = np.random.default_rng(seed)
    # The rows are the spot, strike, years to expiry, volatility and quantity.
    ranges = [(80, 120), (60, 140), (0.1, 3), (0.15, 0.6), (-100, 100)]
    book = [rng.uniform(low, high, n) for low, high in ranges]
    calls = rng.integers(2, size=n, dtype=np.bool_)
    spot_moves = rng.lognormal(0, 0.05, scenarios)
    vol_moves = rng.lognormal(0, 0.15, scenarios)

    spot, strike, years, vol, quantity = (cp.asarray(row) for row in book)
    is_call = cp.asarray(calls)
    today = black_scholes(spot, strike, years, vol, is_call, rate)
    total, worst = cp.zeros(n), cp.full(n, np.inf)
    for spot_move, vol_move in zip(spot_moves, vol_moves, strict=True):
        price = black_scholes(
            spot * spot_move, strike, years, vol * vol_move, is_call, rate
        )
        profit = quantity * (price - today)
        total += profit
        worst = cp.minimum(worst, profit)
    mean = total / scenarios

    # Column 0 is today's market, and the other columns are the scenarios.
    sample = rng.integers(n, size=500)
    s, k, t, v, q = (row[sample, None] for row in book)
    s, v = s * np.append(1, spot_moves), v * np.append(1, vol_moves)
    sign = np.where(calls[sample, None], 1, -1)
    d1 = (np.log(s / k) + (rate + v**2 / 2) * t) / (v * np.sqrt(t))
    cdf = np.vectorize(lambda x: math.erfc(-x / math.sqrt(2)) / 2)
    paid = k * np.exp(-rate * t) * cdf(sign * (d1 - v * np.sqrt(t)))
    prices = sign * (s * cdf(sign * d1) - paid)
    profits = q * (prices[:, 1:] - prices[:, :1])
    check(
        1e-9,
        mean=(cp.asnumpy(mean[cp.asarray(sample)]), profits.mean(axis=1)),
        worst=(cp.asnumpy(worst[cp.asarray(sample)]), profits.min(axis=1)),
    )


if __name__ == "__main__":
    if wants_other_input(__doc__):
        main(n=6_500_000, scenarios=140, rate=0.045, seed=2)
    else:
        main(n=8_000_000, scenarios=120, rate=0.03, seed=1)
