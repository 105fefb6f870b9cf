import json
import random
import re
import subprocess
import sys

import numpy as np
import pytest
from sklearn import metrics

import samewise
from samewise.errors import ConflictError, InputError
from samewise.psl import bridge
from samewise.psl.config import read_config

RULES = "3: Cue(X) -> Hot(X) ^2\n1: !Hot(X) ^2\n"
DATA = (
    "predicates:\n  Cue/1: closed\n  Hot/1: open\nobservations:\n  Cue: cue.txt\ntargets:\n  Hot: hot.txt\n"
)
FILES = {"m.psl": RULES, "m.data": DATA, "cue.txt": "007\t0.8\nNA\t0.4\n", "hot.txt": "007\nNA\n"}
PREDICATES = {"Cue/1": {"observations": ["cue.txt"]}, "Hot/1": {"targets": ["hot.txt"]}}
SOLVED = pytest.approx({"007": 0.6, "NA": 0.3}, abs=1e-4)


def hot(inference):
    return dict(inference["HOT"].itertuples(index=False))


@pytest.fixture
def legacy(write):
    def run(files, **options):
        folder = write(FILES | files)
        return samewise.infer(folder / "m.psl", folder / "m.data", **options)

    return run


@pytest.fixture
def config(write):
    return lambda **keys: (
        write(FILES | {"m.json": json.dumps({"rules": "m.psl", "predicates": PREDICATES} | keys)}) / "m.json"
    )


def test_the_command_writes_psls_files_over_psls_own(write, command):
    folder = write(FILES)
    out = folder / "inferred-predicates"
    out.mkdir()
    (out / "HOT.txt").write_text("from PSL")
    words = ["--infer", "--model", folder / "m.psl", "--data", folder / "m.data", "--output", out]
    assert "objective 0.6000" in command("infer", *words).stdout
    assert (out / "HOT.txt").read_text() == "007\t0.6\nNA\t0.3\n"
    run = json.loads((out / "run.json").read_text())
    assert (run["format"], run["status"], run["objective"]) == (1, "solved", pytest.approx(0.6))
    assert {"bound", "max_violation", "ground_rules", "seconds"} <= run.keys()


def test_the_command_imports_nothing_heavy(write):
    script = (
        "import sys, samewise.jobs.infer as job; job.infer('m.psl', 'm.data', 'out', frames=False);"
        "sys.exit(', '.join({'pandas', 'pyarrow', 'cvxpy'} & sys.modules.keys()) or None)"
    )
    assert not subprocess.run([sys.executable, "-c", script], cwd=write(FILES)).returncode


@pytest.mark.parametrize(
    "files",
    [
        {"cue.txt": "\ufeff007\t.8\r\n\r\nNA\t4e-1"},
        {"cue.txt": " 007\t0.8 \n \t\nNA\t0.4\t\n"},
        {"hot.txt": "007  \nNA\n"},
        {"m.data": DATA + "  Cue: null\ntruth: ~\n"},
        {"m.data": DATA.replace("hot.txt", "'null'"), "null": "007\nNA\n"},
        {"hot.txt": "007\t\r\nNA\n"},
        {"m.data": "\ufeff" + DATA.replace("Hot:", "HOT:").replace("\n", "\r\n")},
    ],
)
def test_untidy_files_read_like_clean_ones(legacy, files):
    assert hot(legacy(files)) == SOLVED


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"cue.txt": "007\t0.8\n\n007\t0.8\n"}, r"cue.txt, line 3: Cue\('007'\) is listed twice.*line 1"),
        ({"cue.txt": "007\t0.8\nNA\t1.5\n"}, "cue.txt, line 2: the truth value '1.5'"),
        ({"cue.txt": "007\tnan\n"}, "line 1: the truth value 'nan'"),
        ({"cue.txt": "007\t0,8\n"}, "line 1: the truth value '0,8'"),
        ({"cue.txt": "007\t0.8\nNA\n"}, "line 2: this line has 1 cells, but the first has 2"),
        ({"cue.txt": "007\ta\t0.8\n"}, "line 1: Cue takes 1 tab-separated"),
        ({"m.data": DATA.replace("cue.txt", "gone.txt")}, "gone.txt, listed for Cue, does not exist"),
        ({"m.data": DATA.replace("Hot:", "Hott:")}, "Hott has targets but is not declared. Did you mean"),
        ({"m.data": DATA.replace("targets", "target")}, "no key `target`. Did you mean targets"),
        ({"m.data": DATA.replace("closed", "shut")}, "must be either open or closed"),
        ({"m.data": DATA.replace("Cue/1", "Cue")}, "Cue needs one arity"),
        ({"m.data": DATA.replace("closed", "[closed, {implementation: a.B}]")}, "`implementation` is not"),
        ({"m.data": DATA + "targets:\n  Hot: cue.txt\n"}, "m.data, line 8: targets appears twice"),
        ({"m.data": DATA + "\t- x"}, "m.data, line 8: this is not YAML"),
    ],
)
def test_a_fault_is_named_with_its_place(legacy, files, message):
    with pytest.raises(InputError, match=message):
        legacy(files)


def test_a_value_after_a_comma_gets_a_note(legacy, caplog):
    legacy({"hot.txt": "007,0.5\n007\nNA\n"})
    assert "'007,0.5' is read as one id" in caplog.text


@pytest.mark.parametrize("bad", ["1.5", "x", "9" * 19])
def test_integer_ids_must_be_integers(legacy, bad):
    options = {"runtime.db.intids": True}
    assert hot(legacy({"cue.txt": "07\t0.8\n", "hot.txt": "7\n"}, options=options)) == pytest.approx({7: 0.6})
    with pytest.raises(InputError, match=f"hot.txt, line 2: '{bad}' is not an integer"):
        legacy({"cue.txt": "", "hot.txt": f"7\n{bad}\n"}, options=options)


def test_json_may_be_as_loose_as_psls(write):
    text = """{ # A comment, with 'quotes'.
        'rules': ['3: Cue(X) & X != "a//b,]" -> Hot(X) ^2', "1: !Hot(X) ^2",], /* Another. */
        "predicates": {"Cue/1": {"observations": [["007", 0.8], ['NA', 0.4]]},
            "Hot/1": {"targets": ["hot.txt"]}},
    }"""
    assert hot(samewise.infer(config=write(FILES | {"m.json": text}) / "m.json")) == SOLVED


@pytest.mark.parametrize(
    "option", ["inference.relax", "inference.skip", "runtime.output.atoms.all", "runtime.learn"]
)
def test_an_option_that_would_change_the_answer_is_refused_by_name(config, option):
    with pytest.raises(InputError, match=option):
        samewise.infer(config=config(options={option: True}))
    assert hot(samewise.infer(config=config(options={option: False, "admmreasoner.stepsize": 2}))) == SOLVED


def test_a_method_that_softens_hard_rules_is_refused_if_there_are_any(config):
    options = {"runtime.inference.method": "SGDInference"}
    assert hot(samewise.infer(config=config(options=options))) == SOLVED
    with pytest.raises(InputError, match=r"runtime\.inference\.method=SGDInference"):
        samewise.infer(config=config(options=options, infer={"rules": ["Hot(X) <= 0.5 ."]}))


def test_each_phase_reads_its_own_data_and_the_common_data(config):
    splits = {"all": [["a"]], "learn": [["b"]], "infer": [["c"]]}
    phases = read_config(config(predicates={"Hot/1": {"targets": splits}}), {})
    targets = {name: phase.predicates[0].entries["targets"] for name, phase in phases.items()}
    assert targets == {"learn": [("a",), ("b",)], "infer": [("a",), ("c",)]}


def test_an_unlisted_target_is_an_error_unless_pam_throw_is_off(legacy):
    with pytest.raises(InputError, match=r"m\.psl:1.*pam\.throw"):
        legacy({"hot.txt": "007\n"})
    assert hot(legacy({"hot.txt": "007\n"}, options={"pam.throw": "false"})) == pytest.approx({"007": 0.6})


def test_an_infeasible_program_writes_nothing(legacy, tmp_path):
    with pytest.raises(ConflictError, match=r"m\.psl:3"):
        legacy({"m.psl": RULES + "Hot(+X) >= 3 ."}, output=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.fixture
def labelled(config):
    """The values are pinned at the cues, and no two are equal."""
    chance = random.Random(1)
    atoms = [[f"i{i}", category] for i in range(12) for category in "xyz"]
    values = [value / 100 for value in chance.sample(range(1, 100, 2), len(atoms))]
    truth = [int(i % 3 == i // 3 % 3) for i in range(len(atoms))]
    names = ["Discrete", "Continuous", "AUC", "Categorical"]
    predicates = {
        "Cue/2": {"observations": [[*atom, value] for atom, value in zip(atoms, values, strict=True)]},
        "Hot/2": {
            "targets": atoms,
            "truth": [[*atom, label] for atom, label in zip(atoms, truth, strict=True)],
            "evaluations": [f"{name}Evaluator" for name in names],
        },
    }
    path = config(rules=["1: Hot(X, C) = Cue(X, C) ^2"], predicates=predicates)
    measures = [evaluation["measures"] for evaluation in samewise.infer(config=path).run["evaluations"]]
    return path, np.array(values), np.array(truth), measures


def test_evaluations_agree_with_scikit_learn(labelled):
    _, values, truth, (discrete, continuous, auc, categorical) = labelled
    assert discrete["f1"] == pytest.approx(metrics.f1_score(truth, values >= 0.5))
    assert discrete["negative_recall"] == pytest.approx(metrics.recall_score(1 - truth, values < 0.5))
    assert continuous["mse"] == pytest.approx(metrics.mean_squared_error(truth, values))
    assert auc["auroc"] == pytest.approx(metrics.roc_auc_score(truth, values))
    tops = (column.reshape(-1, 3).argmax(axis=1) for column in (truth, values))
    assert categorical["accuracy"] == pytest.approx(metrics.accuracy_score(*tops))


def test_evaluations_agree_with_psl(every_case_on_psl, labelled):
    path, _, _, measures = labelled
    log = subprocess.run([*bridge.require_psl(), path], capture_output=True, text=True, check=True).stdout
    reports = [line.partition("Evaluation results")[2] for line in log.splitlines()]
    theirs = [float(number) for number in re.findall(r": (\d\.\d{6})", " ".join(reports))]
    ours = [value for measure in measures for value in measure.values()]
    assert sorted(ours) == pytest.approx(sorted(theirs), abs=2e-3)


@pytest.mark.parametrize(
    ("options", "accuracy"), [({}, 1), ({"eval.closetruth": True}, 1 / 2), ({"eval.includeobs": True}, 1 / 2)]
)
def test_only_labelled_targets_are_scored_unless_asked(config, options, accuracy):
    hot = {"targets": ["hot.txt"], "observations": [["o", 0.1]], "truth": [["NA", 0], ["o", 1], ["lost", 1]]}
    path = config(predicates=PREDICATES | {"Hot/1": hot}, options=options)
    [evaluation] = samewise.infer(config=path, evaluators=["DiscreteEvaluator"]).run["evaluations"]
    assert evaluation["measures"]["accuracy"] == accuracy
