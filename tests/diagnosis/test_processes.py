import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from mbformal import LimitExceeded
from mbformal.limits import within
from mbformal.processes import run_child

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses sh and sleep")


def test_a_failing_child_gives_the_end_of_its_message(capfd):
    child = run_child(["sh", "-c", "echo out; seq 5000 >&2; cat >&2; exit 3"], stdin=b"no \xff such")
    assert (child.status, child.cut) == (3, None)
    assert str(child).startswith("status 3: ") and str(child).endswith("5000\nno \ufffd such")
    assert capfd.readouterr() == ("", "")


def test_a_script_without_an_interpreter_line_runs_and_its_words_stay_whole(tmp_path):
    script = tmp_path / "a script"
    script.write_text('printf %s "$#:$1" >&2; exit 4')
    script.chmod(0o755)
    assert str(run_child([script, "$HOME; *"])) == "status 4: 1:$HOME; *"


def test_memory_and_the_budget_of_the_call_end_a_child():
    hog = [sys.executable, "-S", "-c", "import time; x = b'x' * 2**26; time.sleep(60)"]
    assert run_child(hog, max_memory=2**25).cut == "memory"
    with pytest.raises(LimitExceeded, match="timeout"):
        within(0.1, 2**30, run_child, ["sleep", "60"])


def test_one_event_stops_the_children_of_several_threads():
    stop = threading.Event()
    with ThreadPoolExecutor(3) as pool:
        futures = [pool.submit(run_child, ["sleep", "60"], stop=stop) for _ in range(3)]
        stop.set()
    assert [(future.result().cut, future.result().status) for future in futures] == [("stopped", -9)] * 3
