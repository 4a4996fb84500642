"""Recover a shop's shipping tariff by asking for a few quotes."""

import z3

import mbformal as mb

base, per_kilo, free_from, surcharge = z3.Ints("base per_kilo free_from surcharge")
kilos, order, express = z3.Int("kilos"), z3.Int("order"), z3.Bool("express")

tariffs = mb.Space(
    [base, per_kilo, free_from, surcharge],
    inputs=[kilos, order, express],
    rule=z3.If(order >= free_from, 0, base + per_kilo * kilos) + z3.If(express, surcharge, 0),
    where=[
        z3.And(base >= 1, base <= 20),
        z3.And(per_kilo >= 0, per_kilo <= 5),
        z3.And(free_from >= 10, free_from <= 200),
        z3.And(surcharge >= 0, surcharge <= 15),
    ],
    domain=[kilos >= 1, kilos <= 30, order >= 1, order <= 500],
)


def quote(kilos, order, express):
    """The shop, of which we see only the answers."""
    return (0 if order >= 75 else 4 + 2 * kilos) + 9 * express


inquiry = mb.Inquiry(tariffs, seed=0)
quotes = 0
while (basket := inquiry.ask()) is not None:
    inquiry.tell(basket, quote(**basket))
    quotes += 1

(tariff,) = inquiry.space
print(f"{quotes} quotes single out one of {tariffs.count():,} tariffs: {tariff}")
