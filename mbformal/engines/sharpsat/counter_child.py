"""The child process of `counter`. Arguments: the counter's module, a CNF file, the answer's file.

It reads only the plain DIMACS that `counter` writes, and imports nothing of the package.
"""

import os
import sys


def count(module: str, path: str) -> int:
    sys.set_int_max_str_digits(0)  # both counters hand their count over as decimal text
    if module == "py_d4":
        import py_d4

        return int(py_d4.Solver(path).count().getResult())
    import pyganak

    counter = pyganak.Counter()
    with open(path, encoding="ascii") as lines:
        for words in map(str.split, lines):
            if words[0] == "p":
                counter.new_vars(int(words[2]))
            elif words[0] == "c":
                counter.set_sampling_set(list(map(int, words[3:-1])))
            else:
                counter.add_clause(list(map(int, words[:-1])))
    return counter.count()


if __name__ == "__main__":
    models = count(sys.argv[1], sys.argv[2])
    with open(sys.argv[3], "w", encoding="ascii") as answer:
        answer.write(f"{models:x}")
    os._exit(0)  # freeing the counter's memory piece by piece takes time
