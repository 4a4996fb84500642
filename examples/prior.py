"""Learn which of 100 sensors set off an alarm, with and without a prior that favours short rules."""

import random

import mbformal as mb

chance = random.Random(0)
readings = [[chance.random() < 0.03 for _ in range(100)] for _ in range(300)]
stream = [(sensors, sensors[17] or sensors[60]) for sensors in readings]

mistakes = {}
for prior in (None, "occam"):
    learner = mb.Halving(mb.classes.disjunctions(100, monotone=True, prior=prior), eager=True)
    mistakes[prior] = mb.run(learner, stream).mistakes
    rule = mb.simplest(learner.space)
    print(f"prior={prior}: {mistakes[prior]} mistakes, of at most {learner.bound_for(rule)} for {rule}")
