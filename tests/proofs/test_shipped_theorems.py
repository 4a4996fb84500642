import re
import subprocess
import sys
from pathlib import Path

import pytest
from mbformal.proofs import folk, shipped

from mbformal import proofs
from mbformal.prover.smtlib import script
from mbformal.prover.theorem import Theorem

PROOFS = {proof.name: proof for proof in shipped()}
FOLDER = Path(proofs.__file__).parent


@pytest.fixture(scope="module", params=PROOFS)
def checked(request):
    proof = PROOFS[request.param]
    return proof, [(claim, claim.check()) for claim in proof.claims]


def cvc5_answer(text):
    cvc5 = pytest.importorskip("cvc5")
    terms = cvc5.TermManager()
    solver, symbols = cvc5.Solver(terms), cvc5.SymbolManager(terms)
    solver.setOption("tlimit-per", "60000")
    parser = cvc5.InputParser(solver, symbols)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, text, "obligation")
    said = ""
    while not (command := parser.nextCommand()).isNull():
        said += command.invoke(solver, symbols)
    return said.strip()


def test_every_claim_has_its_verdict_and_cpython_confirms_the_example(checked):
    proof, verdicts = checked
    for claim, verdict in verdicts:
        assert verdict.status == ("refuted" if proof.false else "proved"), (claim.statement, verdict.notes)
        if isinstance(claim, Theorem):
            assert verdict.example.holds is not proof.false
            assert verdict.example.holds is not None


def test_cvc5_confirms_every_obligation(checked):
    proof, verdicts = checked
    for claim, verdict in verdicts:
        if isinstance(claim, Theorem):
            answer = cvc5_answer(script(claim.statement, verdict.obligation))
            assert answer == ("sat" if proof.false else "unsat"), claim.statement


def test_only_a_proof_that_reads_shipped_source_is_not_called_a_model(checked):
    proof, verdicts = checked
    for claim, verdict in verdicts:
        if isinstance(claim, Theorem):
            shipped_code = [code for code in verdict.read if Path(code.co_filename).parent != FOLDER]
            assert bool(shipped_code) != proof.model, claim.statement


def test_the_counterexamples_to_the_folk_proof_are_the_smallest():
    # A mistake needs a wrong voter and the target. Two survivors need two more to outvote them.
    assert [claim.check().example.size for claim in folk.CLAIMS] == [2, 4, 2]


def test_every_script_is_registered_and_has_a_main():
    scripts = {path.stem: path.read_text() for path in FOLDER.glob("*.py")}
    with_proofs = {name for name, text in scripts.items() if re.search("^PROOFS = ", text, re.M)}
    assert with_proofs == set(proofs.SCRIPTS)
    assert all("sys.exit(report(PROOFS))" in scripts[name] for name in with_proofs)


def test_a_script_runs_alone_and_labels_a_model(tmp_path):
    done = subprocess.run([sys.executable, FOLDER / "lies.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0
    assert "a proof of a model" in done.stdout
    assert done.stdout.endswith("3 proved of a model\n")
