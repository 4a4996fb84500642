"""Recover an access policy from a log in which a few entries are wrong."""

import random

import mbformal as mb

FEATURES = {
    "role": ["admin", "staff", "guest"],
    "action": ["read", "write", "delete"],
    "owner": bool,
    "public": bool,
    "vpn": bool,
    "weekend": bool,
}


def allowed(role, action, owner, public, vpn, weekend):
    """The policy, of which we see only the log."""
    return (role == "admin" and vpn) or (action == "read" and public) or (owner and role != "guest")


chance, log = random.Random(0), []
for entry in range(400):
    request = {
        name: chance.choice([False, True] if kind is bool else kind) for name, kind in FEATURES.items()
    }
    log.append((request, allowed(**request) != (entry % 50 == 49)))  # every 50th is wrong

learner = mb.Committee(mb.classes.dnf(FEATURES, terms=3, max_size=2))
trace = mb.run(learner, log)

print(f"{trace.mistakes} mistakes in {trace.rounds} entries. Allow if {learner.best}")
print("Entries to look into:", [i for i, (request, y) in enumerate(log) if learner.best(request) != y])
