"""Hypotheses of the named classes as rules that a person can read."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from mbformal.classes.literals import Literal, clauses_of, tests_of
from mbformal.errors import decimal_string, quoted
from mbformal.features import Feature, plain_number


@dataclass(frozen=True)
class Reading:
    """A description's fields, and one hypothesis's parameters without their prefix."""

    features: tuple[Feature, ...]
    sizes: tuple[int, ...]
    rows: tuple[str, ...]
    params: Mapping[str, Any]

    def word(self, literal: Literal) -> str:
        feature = self.features[literal.feature]
        name, value = quoted(feature.name), feature.values[literal.value]
        if feature.kind == "bool":
            return name if literal.holds else f"not {name}"
        if feature.kind == "cuts":
            return f"{name} {'<=' if literal.holds else '>'} {plain_number(value)}"
        return f"{name} {'=' if literal.holds else '!='} {quoted(str(value))}"

    def joined(self, operator: str, literals: Iterable[Literal]) -> str:
        return _joined(operator, map(self.word, literals))

    def term(self, name: str = "") -> list[Literal] | None:
        """The tests of an AND, or None for always-false."""
        params = self.params
        if params.get(f"{name}never"):
            return None
        found = []
        for i, feature in enumerate(self.features):
            key, count = f"{name}{i}", len(feature.values)
            if feature.kind == "bool":
                found += [Literal(i, 0, holds) for holds in (True, False) if params.get(f"{key}.{holds:d}")]
            elif feature.kind == "cuts":
                ends = Literal(i, params[f"{key}.low"] - 1, False), Literal(i, params[f"{key}.high"] - 1)
                found += [end for end in ends if 0 <= end.value < count]
            elif params.get(key):
                found.append(Literal(i, params[key] - 1))
            elif out := [j for j in range(count) if params.get(f"{key}.not{j}")]:
                left = [Literal(i, j) for j in set(range(count)).difference(out)]
                found += left if len(left) == 1 else [Literal(i, j, False) for j in out]
        return found

    def literals(self, negate: bool) -> dict[str, Any] | None:
        term = self.term()
        if term is None:
            return None
        found: dict[str, Any] = {}
        for literal in term:
            name, kind, values = self.features[literal.feature]
            if kind == "cuts":
                cut = plain_number(values[literal.value])
                found[name] = (found.get(name, (None,))[0], cut) if literal.holds else (cut, None)
            else:
                found[name] = literal.holds != negate if kind == "bool" else values[literal.value]
        return found

    def decided(self, test: Literal, known: Iterable[Literal]) -> bool | None:
        """The value of a literal where the known ones settle it."""
        feature = self.features[test.feature]
        # A cell is a category or a range between cuts; a Boolean has true, then false.
        cells = set(range(len(feature.values) + (feature.kind != "category")))

        def passing(literal: Literal) -> set[int]:
            inside = range(literal.value + 1) if feature.kind == "cuts" else [literal.value]
            return cells.intersection(inside) if literal.holds else cells.difference(inside)

        for literal in known:
            if literal.feature == test.feature:
                cells = passing(literal)
        return True if passing(test) == cells else None if passing(test) else False


def _joined(operator: str, words: Iterable[str]) -> str:
    return f" {operator} ".join(words) or str(operator == "and").lower()


def _nested(outer: str, inner: str, groups: list[list[str]]) -> str:
    """Groups joined by one operator, of words joined by the other."""
    texts = {_joined(inner, words): len(words) for words in groups}
    return _joined(
        outer, (f"({text})" if size > 1 and len(texts) > 1 else text for text, size in texts.items())
    )


def _label(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else quoted(str(value))


def _thresholds(r: Reading) -> str:
    t = r.params["t"]
    return "true" if t == 0 else "false" if t == r.sizes[0] else f"x >= {decimal_string(t)}"


def _ranges(r: Reading, axes: Iterable[Any]) -> str:
    if r.params["empty"]:
        return "false"
    words = []
    for axis, n in zip(axes, r.sizes, strict=True):
        low, high = r.params[f"low{axis}"], r.params[f"high{axis}"]
        if low > 0 and high < n - 1:
            words.append(
                f"x{axis} = {decimal_string(low)}"
                if low == high
                else f"{decimal_string(low)} <= x{axis} <= {decimal_string(high)}"
            )
        elif low > 0 or high < n - 1:
            words.append(f"x{axis} >= {decimal_string(low)}" if low else f"x{axis} <= {decimal_string(high)}")
    return _joined("and", words)


def _conjunction(r: Reading) -> str:
    term = r.term()
    return "false" if term is None else r.joined("and", term)


def _disjunction(r: Reading) -> str:
    term = r.term()
    return "true" if term is None else r.joined("or", (literal.negated() for literal in term))


def _dnf(r: Reading) -> str:
    terms = [r.term(f"{t}.") for t in range(min(r.sizes[0], len(r.params)))]
    if [] in terms:
        return "true"
    return _nested("or", "and", [list(map(r.word, term)) for term in terms if term])


def _cnf(r: Reading) -> str:
    clauses = [
        clause for number, clause in enumerate(clauses_of(r.features, r.sizes[0])) if r.params[str(number)]
    ]
    return _nested("and", "or", [list(map(r.word, clause)) for clause in clauses])


def _parity(r: Reading) -> str:
    tests = tests_of(r.features, skip_first_category=True)
    return r.joined("xor", (test for number, test in enumerate(tests) if r.params[str(number)]))


def _halfspace(r: Reading) -> str:
    text = ""
    for number, test in enumerate(tests_of(r.features)):
        if weight := r.params[str(number)]:
            word = r.word(test) if r.features[test.feature].kind == "bool" else f"({r.word(test)})"
            sign = ("-" if weight < 0 else "") if not text else " - " if weight < 0 else " + "
            text += sign + (word if abs(weight) == 1 else f"{decimal_string(abs(weight))}*{word}")
    threshold = r.params["threshold"]
    return f"{text} >= {decimal_string(threshold)}" if text else _label(threshold <= 0)


def _decision_list(r: Reading) -> str:
    """Leaves out steps that cannot fire, and last steps that give the default."""
    tests, default = tests_of(r.features), r.params["default"]
    steps: list[tuple[Literal, Any]] = []
    for slot in range(r.sizes[0]):
        test = tests[r.params[f"{slot}.test"]]._replace(holds=r.params[f"{slot}.holds"])
        fires = r.decided(test, (earlier.negated() for earlier, _ in steps))
        if fires:
            default = r.params[f"{slot}.label"]
            break
        if fires is None:
            steps.append((test, r.params[f"{slot}.label"]))
    while steps and steps[-1][1] == default:
        steps.pop()
    return "".join(f"if {r.word(test)} then {_label(label)} else " for test, label in steps) + _label(default)


def _decision_tree(r: Reading) -> str:
    """Leaves out tests that earlier ones settle, and tests whose branches are the same."""
    tests = tests_of(r.features)

    def below(node: int, known: list[Literal]) -> tuple[str, bool]:
        if node >> r.sizes[0]:
            return _label(r.params[f"{node}.label"]), True
        test = tests[r.params[f"{node}.test"]]
        holds = r.decided(test, known)
        if holds is not None:
            return below(2 * node + (not holds), known)
        (yes, leaf), no = below(2 * node, [*known, test]), below(2 * node + 1, [*known, test.negated()])
        if (yes, leaf) == no:
            return no
        return f"if {r.word(test)} then {yes if leaf else f'({yes})'} else {no[0]}", False

    return below(1, [])[0]


KINDS: dict[str, Callable[[Reading], str]] = {
    "thresholds": _thresholds,
    "intervals": lambda r: _ranges(r, [""]),
    "boxes": lambda r: _ranges(r, range(len(r.sizes))),
    "conjunctions": _conjunction,
    "disjunctions": _disjunction,
    "dnf": _dnf,
    "k_cnf": _cnf,
    "parities": _parity,
    "halfspaces": _halfspace,
    "decision_lists": _decision_list,
    "decision_trees": _decision_tree,
    "from_table": lambda r: f"row {r.params['row']}: {quoted(r.rows[r.params['row']])}",
}
