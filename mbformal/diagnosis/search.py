"""Finds the settings that make a test fail, and tries to refute them before it says so."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence

import z3

from mbformal.circuit.solver import conjunction, disjunction
from mbformal.circuit.sorts import Instance
from mbformal.diagnosis.model import Options, Rule
from mbformal.diagnosis.runner import Outcome
from mbformal.diagnosis.runs import Ending, Purpose, Run, Trial, Verdict
from mbformal.engines.facts import Example
from mbformal.inquiry.inquiry import Inquiry
from mbformal.inquiry.instances import Instances
from mbformal.space.explain import simplest

MAX_SKIPS = 30
MAX_EQUIVALENTS = 20
# This many untestable runs in a row raise a suspicion of an option, and as many probes confirm it.
_PROBES = 3
_FEW_RULES = 256


class Diagnosis:
    """The search for a rule of at most `max_size` settings. Its next step depends only on `runs`.

    `rounds` adds that many rounds of confirmation: one run that keeps the rule, and one for each setting.
    """

    def __init__(
        self, options: Options, max_size: int, lies: int = 0, rounds: int = 0, runs: Iterable[Run] = ()
    ) -> None:
        self.options, self.max_size, self.lies, self.rounds = options, max_size, lies, rounds
        self.runs: list[Run] = []
        self._inquiry = Inquiry(options.space(max_size), lies=lies, seed=0)
        # The first run that left no rule.
        self._surprise: int | None = None
        # Rules only ever leave, so those that agree once agree for good.
        self._agreed = False
        for run in runs:
            self.record(run)

    def record(self, run: Run) -> None:
        """Learn from one more run."""
        instance, fails = self.options.instance(run.trial.changed), run.outcome is Outcome.FAIL
        if run.outcome is Outcome.SKIP:
            self._inquiry.skip(instance)
        elif self._surprise is None and not self._inquiry._accepts(Example(instance, int(fails))):
            self._surprise = len(self.runs)
        self.runs.append(run)

    def count(self) -> int:
        """How many rules fit the runs."""
        return self._inquiry.space.count() if self._surprise is None else 0

    def runs_left(self) -> int:
        """About how many more runs it takes, confirmation included."""
        return self._inquiry._questions_left() + 2 * (1 + self.lies) + self.rounds * (1 + self.max_size)

    def held(self) -> list[int]:
        """The options that are left alone, because no run that changed one of them could be tested."""
        probes = Counter(run.trial.subject[0] for run in self.runs if run.trial.purpose is Purpose.PROBE)
        varied = self._changes(Outcome.PASS, Outcome.FAIL)
        return sorted(option for option, count in probes.items() if count >= _PROBES and not varied[option])

    def step(self) -> Trial | Ending:
        """The configuration to run next, or the ending."""
        if not any(run.outcome is Outcome.FAIL for run in self.runs):
            if self._surprise is None and not (self.runs and self.runs[-1].outcome is Outcome.SKIP):
                return Trial(frozenset(), Purpose.FIRST)
            return Ending(Verdict.NOT_REPRODUCED, len(self.runs) - 1)
        if self._surprise is not None:
            return self._explain(self._surprise)
        if self._skips_in_a_row() >= MAX_SKIPS:
            return Ending(Verdict.UNTESTABLE, len(self.runs) - 1)
        allowed = [self.options.kept[option] for option in self.held()]
        if not self._agreed:
            if probe := self._probe(allowed):
                return probe
            if (question := self._inquiry._start.spec.run(self._inquiry._question, allowed)) is not None:
                return Trial(
                    self._leap(question, allowed) or self._widened(_changed(question)), Purpose.SEARCH
                )
            self._agreed = True
        rule = self.options.rule(simplest(self._inquiry.space))
        if not rule and self._changes(Outcome.SKIP).keys() - self._changes(Outcome.FAIL).keys():
            return Ending(Verdict.UNTESTABLE, len(self.runs) - 1)
        trial = self._keep(rule, allowed) or self._break(rule, allowed)
        return trial or Ending(Verdict.CONFIRMED, rules=self._equivalents(rule))

    def _leap(self, question: Instance, allowed: list[z3.BoolRef]) -> frozenset[int] | None:
        """A better question where most rules say "fails": one that keeps little but the smallest rule.

        The rules left are then mostly that one with something added, and one run can remove them all.
        """
        space = self._inquiry.space
        if 5 * space.votes(question)[True] <= 3 * space.count():
            return None
        rule = self.options.rule(simplest(space))
        trial = self._keep(rule, allowed) if len(rule) < self.max_size else None
        if trial is None:
            return None
        passes = space.votes(self.options.instance(trial.changed))[False]
        return trial.changed if passes >= space.votes(question)[False] else None

    def _widened(self, changed: frozenset[int]) -> frozenset[int]:
        """The same question, with further changes to options that no rule left is about.

        If the run fails it clears those too, which saves runs of the confirmation.
        """
        if self.count() > _FEW_RULES or self._changes(Outcome.SKIP):
            return changed
        suspects = {option for hypothesis in self._inquiry.space for option in self.options.rule(hypothesis)}
        kept, cleared = self.options.kept, self._changes(Outcome.FAIL)
        same = [z3.Not(kept[option]) if option in changed else kept[option] for option in sorted(suspects)]
        widened = self._nearest(same, [o for o in self._shuffled() if o not in suspects and not cleared[o]])
        return changed if widened is None else widened

    def _explain(self, surprise: int) -> Trial | Ending:
        run = self.runs[surprise]
        outcomes = [other.outcome for other in self.runs if other.trial.changed == run.trial.changed]
        if len(outcomes) == 1:
            return Trial(run.trial.changed, Purpose.REPEAT)
        if Outcome.PASS in outcomes and Outcome.FAIL in outcomes:
            return Ending(Verdict.FLAKY, surprise)
        return Ending(
            Verdict.NOT_SUFFICIENT if run.outcome is Outcome.PASS else Verdict.NOT_NECESSARY, surprise
        )

    def _probe(self, allowed: list[z3.BoolRef]) -> Trial | None:
        """Without this, an option that makes every run untestable would be asked about for ever."""
        recent = self.runs[-_PROBES:]
        if any(run.outcome is not Outcome.SKIP for run in recent):
            return None
        common = set.intersection(*(set(run.trial.changed) for run in recent))
        common -= {*self._changes(Outcome.PASS, Outcome.FAIL), *self.held()}
        if not common:
            return None
        skipped = self._changes(Outcome.SKIP)
        option = max(
            sorted(common), key=lambda option: ((option,) == recent[-1].trial.subject, skipped[option])
        )
        changed = self._nearest([*allowed, z3.Not(self.options.kept[option])], ())
        return None if changed is None else Trial(changed, Purpose.PROBE, (option,))

    def _keep(self, rule: Rule, allowed: list[z3.BoolRef]) -> Trial | None:
        """The rule is enough once every other setting that can change has changed in failing runs."""
        outcomes = [run.outcome for run in self._confirmations(rule, Purpose.KEEP)]
        cleared, harmless = self._changes(Outcome.FAIL), self._changes(Outcome.PASS)
        others = [option for option in self._shuffled() if option not in rule]
        doubtful = [option for option in others if cleared[option] <= self.lies]
        # Changing all the others is the hardest test. But a change that only ever came with failures
        # may be a cause of its own, and would confirm any rule: the next run leaves those out.
        safe = [option for option in others if harmless[option] or cleared[option] <= self.lies + 2]
        failures, skips = outcomes.count(Outcome.FAIL), outcomes.count(Outcome.SKIP)
        extra = others if not failures else safe if failures == 1 else others[::2]
        # Where runs are untestable, ever fewer options change.
        wish = [*doubtful[: 1 + (2 * len(doubtful) >> skips)], *extra[: len(extra) >> skips]]
        required = [*allowed, *(self.options.kept[option] for option in rule)]
        progress = disjunction([z3.Not(self.options.kept[option]) for option in doubtful])
        changed = self._nearest([*required, progress], wish)
        # Such a cause hides a setting, so it is a rule with room to spare that needs the second run.
        if changed is None and failures <= self.lies + self.rounds + (len(rule) < self.max_size):
            changed = self._nearest(required, wish)
        return None if changed is None else Trial(changed, Purpose.KEEP, rule)

    def _break(self, rule: Rule, allowed: list[z3.BoolRef]) -> Trial | None:
        """One false pass puts a needless setting in the rule, and a second cause hides behind the first.

        So the setting with the fewest passes to its name is changed alone, and any that has only one.
        """
        passes = [run for run in self.runs if run.outcome is Outcome.PASS]
        fresh = [run for run in self._confirmations(rule, Purpose.BREAK) if run.outcome is Outcome.PASS]

        def support(option: int, runs: list[Run]) -> int:
            return sum(run.trial.changed.intersection(rule) == {option} for run in runs)

        kept = self.options.kept
        for option in sorted(rule, key=lambda option: (support(option, fresh), support(option, passes))):
            enough = len(fresh) > self.lies and support(option, passes) > self.lies + 1
            if not enough or support(option, fresh) < self.rounds:
                rest = [kept[other] for other in rule if other != option]
                if (changed := self._nearest([*allowed, *rest, z3.Not(kept[option])], ())) is not None:
                    return Trial(changed, Purpose.BREAK, rule)
        return None

    def _equivalents(self, rule: Rule) -> tuple[Rule, ...]:
        """The surviving rules with no setting to spare, smallest first, and at most one past the limit."""
        space, rules = self._inquiry.space, [rule]
        while len(rules) <= MAX_EQUIVALENTS + 1:
            space = space.restrict(
                z3.Not(conjunction([self.options.suspects[option] for option in rules[-1]]))
            )
            if not space.count():
                break
            rules.append(self.options.rule(simplest(space)))
        return tuple(rules)

    def _nearest(self, required: list[z3.BoolRef], wish: Sequence[int]) -> frozenset[int] | None:
        """A valid configuration, not skipped, that changes the options in `wish` and few others."""
        instances = Instances(self._inquiry._inputs, [*self._inquiry._open(), *required])
        found = instances.near(self.options.instance(wish), dict.fromkeys([*wish, *self._shuffled()]))
        return None if found is None else _changed(found)

    def _shuffled(self) -> list[int]:
        count = len(self.options.names)
        return random.Random(len(self.runs)).sample(range(count), count)

    def _confirmations(self, rule: Rule, purpose: Purpose) -> list[Run]:
        return [run for run in self.runs if (run.trial.purpose, run.trial.subject) == (purpose, rule)]

    def _changes(self, *outcomes: Outcome) -> Counter[int]:
        """How often each option was changed in the runs with these outcomes."""
        return Counter(option for run in self.runs if run.outcome in outcomes for option in run.trial.changed)

    def _skips_in_a_row(self) -> int:
        return next(count for count, run in enumerate(reversed(self.runs)) if run.outcome is not Outcome.SKIP)


def _changed(instance: Instance) -> frozenset[int]:
    return frozenset(position for position, kept in enumerate(instance) if not kept)
