"""TableLearner beside River's learners and scikit-learn's CART, in one run.

    python benchmarks/tables.py FOLDER     the 22 public tables; FOLDER holds uci/ and arff/
    python benchmarks/tables.py --others   ten more tables, which come with River and scikit-learn
    python benchmarks/tables.py --growth   time and peak memory on long and wide tables

Every learner has its default settings, and predicts each row before it hears the label. Times are CPU
seconds. Those of River leave out the preparing of its rows, and ours include reading the columns.
"""

import argparse
import random
import resource
import statistics
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import mbformal as mb


def play(learner, rows):
    """Mistakes and seconds. No prediction is a mistake."""
    start, mistakes = time.process_time(), 0
    for x, y in rows:
        mistakes += learner.predict_one(x) != y
        learner.learn_one(x, y)
    return mistakes, time.process_time() - start


def peers(rows):
    """River's six learners. Trees get categories as they are, and the others one-hot.

    A missing number is the mean of those before it.
    """
    from river import forest, linear_model, multiclass, naive_bayes, preprocessing, tree

    labels = sorted({y for _, y in rows})
    nominal = [name for name in rows[0][0] if any(isinstance(x[name], str) for x, _ in rows)]
    sums = {name: [0.0, 0] for name in rows[0][0] if name not in nominal}
    categories = sorted({(name, x[name] or "?") for x, _ in rows for name in nominal})
    plain, hot = [], []
    for x, y in rows:
        numbers = {}
        for name, seen in sums.items():
            numbers[name] = seen[0] / max(seen[1], 1) if x[name] is None else x[name]
            if x[name] is not None:
                seen[:] = seen[0] + x[name], seen[1] + 1
        x = {name: numbers.get(name, value or "?") for name, value in x.items()}
        label = y == labels[1] if len(labels) == 2 else labels.index(y)
        plain.append((x, label))
        hot.append((numbers | {f"{name}={v}": float(x[name] == v) for name, v in categories}, label))

    def scaled(model):
        return preprocessing.StandardScaler() | model if sums else model

    two, passive = len(labels) == 2, linear_model.PAClassifier()
    models = {
        "HT": tree.HoeffdingTreeClassifier(nominal_attributes=nominal or None),
        "ARF": forest.ARFClassifier(seed=0, nominal_attributes=nominal or None),
        "AMF": forest.AMFClassifier(seed=0),
        "PA": scaled(passive if two else multiclass.OneVsRestClassifier(passive)),
        "LR": scaled(linear_model.LogisticRegression() if two else linear_model.SoftmaxRegression()),
        "NB": naive_bayes.GaussianNB() if sums else naive_bayes.BernoulliNB(),
    }
    return {name: play(model, plain if name in ("HT", "ARF") else hot) for name, model in models.items()}


def cart_errors(rows, leaves):
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.tree import DecisionTreeClassifier

    table, labels = DictVectorizer(sparse=False).fit_transform(x for x, _ in rows), [y for _, y in rows]
    if leaves == 1:
        return len(labels) - max(map(labels.count, set(labels)))
    tree = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0).fit(table, labels)
    return int((tree.predict(table) != labels).sum())


def compare(tables):
    print("| Table | Rows | Columns read | Bits | No schema | River's best | AMF | Leaves | Errors | CART |")
    print("|---" * 10 + "|")
    ours, theirs, errors = {"Columns read first": [], "No schema": []}, [], []
    for name, rows in tables:
        theirs.append(peers(rows))
        start = time.process_time()
        learner = mb.TableLearner(mb.features_of([x for x, _ in rows]), sorted({y for _, y in rows}))
        mistakes = play(learner, rows)[0]
        ours["Columns read first"].append((mistakes, time.process_time() - start))
        ours["No schema"].append(play(mb.TableLearner(), rows))
        rule = learner.rule()
        errors.append((sum(rule(x) != y for x, y in rows), cart_errors(rows, rule.leaves)))
        best = min(theirs[-1], key=theirs[-1].get)
        print(
            f"| {name} | {len(rows):,} | {mistakes} | {learner.bits:.0f} | {ours['No schema'][-1][0]} "
            f"| {theirs[-1][best][0]} ({best}) | {theirs[-1]['AMF'][0]} "
            f"| {rule.leaves} | {errors[-1][0]} | {errors[-1][1]} |",
            flush=True,
        )
    forest_seconds = sum(results["ARF"][1] for results in theirs)
    print(
        "\n| TableLearner | Mistakes over River's best | Over AMF | Seconds | Over ARF |\n" + "|---" * 5 + "|"
    )
    for way, results in ours.items():
        pairs = list(zip(results, theirs, strict=True))
        over_best = statistics.geometric_mean(mine[0] / min(other.values())[0] for mine, other in pairs)
        over_amf = statistics.geometric_mean(mine[0] / other["AMF"][0] for mine, other in pairs)
        seconds = sum(seconds for _, seconds in results)
        print(
            f"| {way} | {over_best:.2f} | {over_amf:.2f} | {seconds:.1f} | {seconds / forest_seconds:.2f} |"
        )
    print(
        "\nErrors in all: {:,} by the printed trees, {:,} by CART.".format(
            *map(sum, zip(*errors, strict=True))
        )
    )


def synthetic(rows, columns):
    """Half numbers and half categories. The label follows three columns, and is flipped in 5% of the rows."""
    draw = random.Random(0)
    for _ in range(rows):
        x = {f"c{i}": draw.choice("abcd") if i % 2 else draw.random() for i in range(columns)}
        yield x, (x["c0"] > 0.6 or (x["c1"] == "a" and x["c2"] < 0.5)) != (draw.random() < 0.05)


def measure(rows, columns):
    learner = mb.TableLearner()
    mistakes, seconds = play(learner, synthetic(rows, columns))
    start = time.process_time()
    leaves = learner.rule().leaves
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux gives KiB
    return mistakes, leaves, seconds + time.process_time() - start, peak


def growth():
    print(
        "| Rows | Columns | Mistakes | Leaves | Seconds | Over a tenth of the rows | Peak MiB |\n"
        + "|---" * 7
        + "|"
    )
    times = {}
    for rows, columns in [(1_000, 50), (10_000, 50), (100_000, 50), (1_000, 2_000)]:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:  # a peak of its own
            mistakes, leaves, seconds, peak = process.submit(measure, rows, columns).result()
        times[rows, columns] = seconds
        tenth = times.get((rows // 10, columns))
        ratio = f"{seconds / tenth:.1f}" if tenth else ""
        print(
            f"| {rows:,} | {columns:,} | {mistakes:,} | {leaves} | {seconds:.1f} | {ratio} | {peak:.0f} |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("folder", nargs="?")
    job.add_argument("--others", action="store_true")
    job.add_argument("--growth", action="store_true")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", "column .* is left out")
    if args.growth:
        growth()
    else:
        from tables_data import MAIN, OTHERS, load

        compare((name, load(name, args.folder)) for name in (OTHERS if args.others else MAIN))


if __name__ == "__main__":
    main()
