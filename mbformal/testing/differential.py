"""One learner against a reference on one stream: the comparison behind `testing.check_learner`."""

from collections import Counter
from collections.abc import Callable, Collection
from numbers import Real
from typing import Any

from mbformal.errors import InvalidInput, short_repr
from mbformal.reference import Halving, PriorHalving
from mbformal.space.hypothesis import Hypothesis
from mbformal.space.space import Space, core_of

Stream = list[tuple[dict[str, Any], Any]]
MAX_LISTED = 100_000


class _Departure(Exception):
    pass


class Duel:
    """The learner and the reference on one space."""

    def __init__(self, factory: Any, model: Any, space: Space, any_tie: bool) -> None:
        if space.count() > MAX_LISTED:
            raise InvalidInput(
                f"the reference lists its hypotheses, so a space may have at most {MAX_LISTED:,}"
            )
        self.factory, self.space, self.any_tie = factory, space, any_tie
        self.hypotheses = list(space)
        model = PriorHalving if model is Halving and core_of(space).spec.prior else model
        weighs = isinstance(model, type) and issubclass(model, PriorHalving)
        self.model = model(list(self.hypotheses), *[[h.weight for h in self.hypotheses]] if weighs else [])
        if any_tie and not isinstance(self.model, Halving | PriorHalving):
            raise InvalidInput("any_tie needs a reference that counts plain votes, such as reference.Halving")

    def failure(self, stream: Stream) -> AssertionError | None:
        probes = list({tuple(x.values()): x for x, _ in stream}.values())
        heard = 0
        try:
            self.learner = self._called(self.factory, self.space)
            if not all(hasattr(self.learner, name) for name in ("predict_one", "learn_one")):
                raise InvalidInput(
                    f"factory gave {short_repr(self.learner)}, which lacks predict_one or learn_one"
                )
            self._compare_state()
            for x, y in stream:
                prediction = self._predicted(x)
                heard += 1
                self._called(self.learner.learn_one, dict(x), y)
                self._teach(x, y, prediction)
                self._compare_state()
                # A wrong update shows only in later predictions, if the learner shows nothing else.
                for probe in probes if prediction != y or heard == len(stream) else ():
                    self._predicted(probe)
            self._compare_state()
        except _Departure as departure:
            error = AssertionError(self._report(str(departure), stream[:heard], probes))
            error.__cause__ = departure.__cause__
            vars(error).update(space=self.space, stream=stream)
            return error
        return None

    def _called(self, method: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return method(*arguments)
        except Exception as error:
            raise _Departure(f"{getattr(method, '__name__', 'factory')} raised {error!r}") from error

    def _predicted(self, x: dict[str, Any]) -> Any:
        expected = self.model.predict_one(x)
        prediction = self._called(self.learner.predict_one, dict(x))
        if getattr(prediction, "size", 1) != 1:
            raise _Departure(f"on {x} it predicts {short_repr(prediction)}, which is not one label")
        if prediction == expected:
            return expected
        votes: Counter[Any] = Counter()
        h: Any
        for h in self.model.alive if isinstance(self.model, Halving | PriorHalving) else ():
            votes[h(x)] += h.weight if isinstance(self.model, PriorHalving) else 1
        tied = [label for label in votes if label == prediction and votes[label] == votes[expected]]
        if tied and self.any_tie:
            return tied[0]
        hint = "; the vote is tied, so pass any_tie=True if that is meant" if tied else ""
        raise _Departure(f"on {x} it predicts {short_repr(prediction)}, and the reference {expected!r}{hint}")

    def _teach(self, x: dict[str, Any], y: Any, prediction: Any) -> None:
        if not self.any_tie:
            self.model.learn_one(x, y)
            return
        self.model.predict_one = lambda x: prediction
        self.model.learn_one(x, y)
        del self.model.predict_one

    def _shown(self, name: str) -> Any:
        """The learner's attribute, or `None` if it has none. A property that raises is a departure."""
        try:
            return getattr(self.learner, name)
        except Exception as error:
            if isinstance(error, AttributeError) and error.name in (name, None):
                return None
            raise _Departure(f"reading {name} raised {error!r}") from error

    def _compare_state(self) -> None:
        model = self.model
        mistakes = getattr(model, "mistakes", None)
        if mistakes is not None:
            counted, bound = self._shown("mistakes"), self._shown("mistake_bound")
            if isinstance(counted, Real) and counted != mistakes:
                raise _Departure(f"it counts {counted} mistakes, and the reference {mistakes}")
            if isinstance(bound, Real) and mistakes > bound:
                raise _Departure(f"it has made {mistakes} mistakes, more than its mistake_bound of {bound}")
        alive, space = self._shown("alive"), self._shown("space")
        if not hasattr(model, "alive"):
            return
        if isinstance(alive, Collection) and all(map(callable, alive)):
            self._compare_survivors(len(alive), alive)
        elif isinstance(space, Space):
            self._compare_survivors(space.count(), space)

    def _compare_survivors(self, count: int, survivors: Any) -> None:
        expected = self.model.alive
        if count != len(expected):
            raise _Departure(f"it shows {count} survivors, and the reference {len(expected)}")
        kept = list(survivors)
        if all(isinstance(h, Hypothesis) for h in (*kept, *expected)):
            for lost in Counter(expected) - Counter(kept):
                raise _Departure(f"it has lost the survivor {lost}, and keeps another in its place")

    def _report(self, departure: str, stream: Stream, probes: list[dict[str, Any]]) -> str:
        heard = "1 label" if len(stream) == 1 else f"{len(stream)} labels"
        lines = [f"the learner departs from the reference after {heard}: {departure}"]
        lines += [f"labels heard: {stream}", f"each hypothesis, with its labels on {probes}:"]
        lines += [f"  {h}: {[h(x) for x in probes]}" for h in self.hypotheses[:32]]
        if len(self.hypotheses) > 32:
            lines.append(f"  and {len(self.hypotheses) - 32} more")
        return "\n".join(lines)
