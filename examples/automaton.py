"""Find a three-state automaton that says whether a binary number is divisible by 3, by asking."""

import z3

import mbformal as mb

STATES, DIGITS = 3, 6
moves = [z3.Ints(f"from{state}on0 from{state}on1") for state in range(STATES)]
accepts = z3.Bools([f"accept{state}" for state in range(STATES)])
number = z3.BitVec("number", DIGITS)


def entry(table, state):
    """`table[state]`, where the state is a Z3 term."""
    found = table[0]
    for position in range(1, STATES):
        found = z3.If(state == position, table[position], found)
    return found


state = z3.IntVal(0)
for place in reversed(range(DIGITS)):
    digit = z3.Extract(place, place, number) == 1
    state = entry([z3.If(digit, on1, on0) for on0, on1 in moves], state)

targets = [target for pair in moves for target in pair]
automata = mb.Space(
    targets + accepts,
    inputs=[number],
    rule=entry(accepts, state),
    where=[z3.And(target >= 0, target < STATES) for target in targets],
)

inquiry = mb.Inquiry(automata, seed=0)
asked = []
while (question := inquiry.ask()) is not None:
    inquiry.tell(question, question["number"] % 3 == 0)
    asked.append(question["number"])

# Several are left, such as the same automaton with its states renamed. They agree on every number.
automaton = next(iter(inquiry.space))
print(
    f"After asking about {asked}, {inquiry.space.count()} of {automata.count():,} automata are left, such as"
)
print(automaton)
