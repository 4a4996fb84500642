import pytest
import z3

import mbformal as mb
from mbformal.formats.constraints import parse_space
from mbformal.limits import MAX_DEPTH

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
AB = "(declare-const a Bool)\n(declare-fun b () Bool)\n"
BYTE = "(declare-const v (_ BitVec 8))\n"


def count(text, **options):
    return parse_space(text, "f", **options).count()


@pytest.mark.parametrize("engine", ["auto", "bdd", "enumerate", "sharpsat"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (AB + "(declare-const c Bool)(assert (=> a b))", 6),
        (AB + "(assert (= a b))", 2),
        ("(declare-const x (_ BitVec 3))(assert (bvult x #b100))", 4),
        ("(declare-const i Int)(assert (<= (- 2) i 5))", 8),
        (AB + BYTE + "(declare-projvar a b)(assert (=> a (= v #x01)))(assert (=> b (= v #x02)))", 3),
        (AB + "(declare-projvar)(assert (or a b))", 1),
        ("(declare-datatype C ((r) (g) (b)))(declare-const c C)(assert (distinct c r))", 2),
    ],
)
def test_counts_on_every_engine(text, expected, engine):
    assert count(text, engine=engine) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "; (assert false)\n#| (assert false) |#" + AB + "(assert (! (or a |b|) :named n))(assert n)",
            3,
        ),
        ('(declare-const |a ;)\n"b| Bool)(declare-const Größe Bool)(assert (or |a ;)\n"b| Größe))', 3),
        (AB + "(define-fun f ((x Bool)) Bool (and x a))(define-const k Bool (f b))(assert (not k))", 3),
        ("(define-sort N () (_ BitVec 4))(declare-const n N)(assert (let ((m (bvadd n n))) (= m #x0)))", 2),
        (BYTE + "(assert (exists ((h (_ BitVec 4))) (= v (concat h h))))", 16),
        (
            "(declare-datatypes ((C 0) (D 0)) (((r) (g)) ((u) (v) (w))))"
            "(declare-const c C)(declare-const d D)",
            6,
        ),
        ("(declare-datatypes () ((C r g b)))(declare-const c C)(assert (not ((_ is g) c)))", 2),
        ("(declare-projvar a)" + AB + "(assert b)(check-sat)(get-model)(get-value (a))(exit)", 2),
    ],
)
def test_language(text, expected):
    assert count(text) == expected


@pytest.mark.parametrize(
    "line",
    [
        "(set-info :status)",
        "(set-info source none at all)",
        "(set-info :smt-lib-version 2.6.1)",
        "(set-info :source https://example.org/a#b,c\\d)",
        "(set-info :source |it's \"odd ( \\ \n here|)",
        '(set-info :notes "a ""quoted"" ) ; |")',
        "(set-logic NO_SUCH_LOGIC)",
        "(set-option :produce-models maybe)",
    ],
)
def test_harmless_commands_may_be_malformed(line):
    assert count(f"{line}{AB}(assert (or a b))") == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("(push 1)", "push"),
        ("(pop)", "pop"),
        ("(reset-assertions)", "reset"),
        ("(assert-soft a :weight 2)", "assert-soft"),
        ("(declare-weight a 0.3)", "declare-weight"),
        ("(maximize a)", "maximize"),
        ("(check-sat-assuming (a))", "check-sat-assuming"),
        ("(check-sat a)", "check-sat a"),
        ("(set-option :rewriter.hi_div0 false)", "hi_div0"),
        ("(declare-sort U 0)", "declare-sort"),
        ("(define-fun-rec f ((x Int)) Int (f x))", "define-fun-rec"),
        ("(declare-fun f (Bool) Bool)", "'f' takes arguments"),
        ("(declare-datatype P ((pair (one Bool))))", "no enumeration"),
        ("(declare-const a Int)", "'a' is declared twice"),
        ("(declare-projvar c)", "'c' is not a declared constant"),
        ("(assert c)", "unknown constant c"),
        ("(assert (+ a 1)", "never closed"),
        ("(assert |a)", "never closed"),
        ("(assert a))", "expected a command"),
        ("(set-info :status sat (assert a))", "parenthesis missing"),
        ("(set-info :status sat (declare-const c Bool))", "declare-const inside set-info"),
        ("(set-logic ALL (declare-projvar a))", "declare-projvar inside set-logic"),
        ("(exit)(assert a)", "after exit"),
        ("(define-fun rule ((a Bool)) Bool a)", "has the name of a constant"),
    ],
)
def test_what_could_change_the_count_is_refused_with_its_line(line, message):
    with pytest.raises(mb.InvalidInput, match=f"f, line 3: .*{message}"):
        count(AB + line)


def test_an_unbounded_constant_is_named():
    with pytest.raises(mb.InvalidInput, match="wide"):
        count("(declare-const wide Int)(assert (>= (* wide wide) 4))")


def test_assertions_after_check_sat_count_with_a_warning():
    with pytest.warns(UserWarning, match="line 3: an assertion after check-sat"):
        assert count(AB + "(assert a)(check-sat)(assert b)") == 1


@pytest.mark.parametrize("quote", ['"', "|"])
def test_an_assertion_between_two_stray_quotes_is_pointed_out(quote):
    with pytest.warns(UserWarning, match="line 3: the assert in this quoted text is not read"):
        assert count(f"{AB}(set-info :a x{quote})\n(assert a)\n(set-info :b y{quote})") == 4


def test_rule_and_domain():
    space = parse_space(
        "(declare-const t Int)(assert (<= 0 t 9))"
        "(define-fun rule ((|my age| Int) (member Bool)) Bool (or member (>= |my age| t)))"
        "(define-fun domain ((|my age| Int) (member Bool)) Bool (>= |my age| 0))",
        "f",
    )
    assert space.count() == 10
    assert space.votes({"my age": 2, "member": False}) == {True: 3, False: 7}
    with pytest.raises(mb.InvalidInput):
        space.votes((-1, False))


def test_what_z3_prints_reads_back():
    bits = z3.Bools("p q r s")
    solver = z3.Solver()
    solver.add(z3.AtMost(*bits, 2), z3.PbGe([(bit, 2) for bit in bits], 1))
    assert count(solver.to_smt2()) == count(solver.sexpr()) == 4 + 6


def test_a_script_cannot_touch_files_output_or_options(tmp_path, capfd):
    secret, written = tmp_path / "secret.smt2", tmp_path / "written"
    secret.write_text("(assert false)")
    before = z3.get_param("timeout"), z3.get_param("pp.bv_literals")
    effects = [
        f'(set-option :regular-output-channel "{written}")(echo "hello")',
        f'(set-option :diagnostic-output-channel "{written}")',
        "(set-option :timeout 1)(set-option :pp.bv_literals false)",
        '(echo "hello")(simplify a)(check-sat)(get-model)',
    ]
    for effect in effects:
        assert count(AB + effect) == 4
    for effect in [*effects, f'(include "{secret}")']:
        for hiding in ("(assert (oops {}))", "(assert #z {})", "(assert |\\|){}(assert |)|)"):
            with pytest.raises(mb.InvalidInput):
                count(AB + hiding.format(effect))
    with pytest.raises(mb.InvalidInput, match="include"):
        count(f'{AB}(include "{secret}")')
    assert not written.exists()
    assert (z3.get_param("timeout"), z3.get_param("pp.bv_literals")) == before
    assert capfd.readouterr() == ("", "")


def test_two_files_may_give_one_sort_different_values():
    three = parse_space("(declare-datatype Shade ((r) (g) (b)))(declare-const c Shade)", "f")
    two = parse_space("(declare-datatype Shade ((dark) (light)))(declare-const c Shade)", "f")
    assert sorted(h.params["c"] for h in three) == ["b", "g", "r"]
    assert sorted(h.params["c"] for h in two) == ["dark", "light"]
    assert (
        count("(declare-datatype Shade ((g) (r)))(declare-const c Shade)(assert (or (= r g) (= r c)))") == 1
    )
    with pytest.raises(mb.InvalidInput, match="unknown constant dark"):
        count("(assert (= dark light))")


def nested(depth):
    return AB + "(assert " + "(xor b " * depth + "a" + ")" * depth + ")"


def test_nesting_is_counted_up_to_the_limit_and_refused_past_it():
    assert count(nested(5000)) == 2
    with pytest.raises(mb.LimitExceeded, match=f"line 3: .*nested deeper than the limit of {MAX_DEPTH:,}"):
        count(nested(200_000))
    chain = "".join(
        f"(define-const d{i + 1} Bool (not (not (not (not d{i})))))" for i in range(MAX_DEPTH // 4 + 1)
    )
    with pytest.raises(mb.LimitExceeded, match=r"line 1: .*nested deeper"):
        count("(declare-const d0 Bool)" + chain)


def test_a_numeral_of_a_million_digits_is_refused():
    with pytest.raises(mb.LimitExceeded, match="longer than the limit"):
        count(f"(declare-const i Int)(assert (<= 0 i {'9' * 10**6}))")


@pytest.mark.parametrize(
    "text",
    [
        "(declare-const w (_ BitVec 2000000000))",
        BYTE + "(assert (= #b0 ((_ extract 0 0) ((_ repeat 9999) ((_ repeat 9999) v)))))",
    ],
)
def test_a_short_script_that_asks_for_huge_memory_is_refused(text):
    with pytest.raises(mb.LimitExceeded, match="limit"):
        count(text)


@pytest.mark.parametrize("bound", ["4000000000", "2147483648", "#xee6b2800"])
def test_an_index_that_z3_would_wrap_is_refused(bound):
    with pytest.raises(mb.LimitExceeded, match=rf"line 3: the index '{bound}'"):
        count(AB + f"(assert ((_ pbge {bound} 2000000000 2000000000) a b))")


def test_large_numbers_that_z3_reads_correctly():
    assert count(AB + "(assert ((_ pbge 2147483647 2000000000 2000000000) a b))") == 1
    assert count("(declare-const w (_ BitVec 40))(assert (bvult w (_ bv4000000000 40)))") == 4_000_000_000
