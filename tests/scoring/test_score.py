import json

import pandas as pd
import pytest

import samewise
from samewise.errors import InputError
from samewise.scoring.truth import read_truth

CLUSTERS = "ref_id,entity_id\n1,x\n2,x\n3,x\n4,y\n5,z\n"
TRUTH = "ref_id,entity_id\n1,a\n2,a\n3,b\n4,b\n5,c\n"


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture
def score(file):
    return lambda clusters, truth: (
        samewise.score(file("clusters.csv", clusters), file("truth.csv", truth)).summary
    )


def pairwise(summary):
    return pytest.approx((summary["pairwise_precision"], summary["pairwise_recall"]))


@pytest.mark.parametrize(
    "clusters",
    [
        CLUSTERS,
        "anything,group\n5,z\n4,y\n3,x\n2,x\n1,x\n",
        "Cluster ID,confidence_score,ref_id\nx,.9,1\nx,.9,2\nx,.9,3\ny,1,4\nz,1,5\n",
        "id,table,entity_id\n1,left,x\n2,right,x\n3,left,x\n4,left,y\n5,left,z\n",
    ],
)
def test_clusters_as_other_tools_write_them(score, clusters):
    assert pairwise(score(clusters, TRUTH)) == (1 / 3, 1 / 2)


@pytest.mark.parametrize(
    "truth",
    [
        "a,b\n1,2\n3,4\n",
        "id1,id2\n2,1\n1,2\n4,3\n5,5\n",
        "unique_id_l,unique_id_r\n1,2\n3,4\n",
        "leftId,rightId\n1,2\n3,4\n",
    ],
)
def test_a_list_of_matches_scores_like_its_labels(score, truth):
    assert score(CLUSTERS, truth) == pytest.approx(score(CLUSTERS, TRUTH))


def test_matches_are_closed_under_transitivity(score):
    assert pairwise(score(CLUSTERS, "a,b\n1,2\n2,3\n")) == (1, 1)


def test_judged_pairs_say_nothing_of_the_others(score):
    summary = score(CLUSTERS, "a,b,c,answer\n1,2,,same\n3,4,,Same\n4,5,,different\n1,3,,unsure\n1,2,3,c\n")
    assert summary["judged_pairs"] == 3
    assert pairwise(summary) == (1, 1 / 2)


def test_unlabelled_records_are_left_out(score):
    summary = score(CLUSTERS, "ref_id,entity_id\n1,a\n2,a\n3,\n")
    assert (summary["labelled"], summary["records"], summary["pairwise_f1"]) == (2, 5, 1)


@pytest.mark.parametrize("truth", [TRUTH, "a,b\n1,2\n3,4\n"])
@pytest.mark.parametrize("rest", ["", "3,\n4,\n"])
def test_records_without_a_cluster_cost_recall_and_are_reported(score, truth, rest, caplog):
    summary = score(f"ref_id,entity_id\n1,x\n2,x\n5,z\n{rest}", truth)
    assert (summary["missing"], summary["pairwise_recall"]) == (2, 0.5)
    assert "no cluster for 2 of the 5 labelled records" in caplog.text


LINKED = "id,table,entity_id\n1,acm,x\n1,dblp,y\n2,acm,y\n2,dblp,z\n"


@pytest.mark.parametrize(
    "truth",
    ["table,id,entity_id\nacm,1,a\ndblp,1,b\nacm,2,b\ndblp,2,c\n", "table_a,a,table_b,b\nacm,2,dblp,1\n"],
)
def test_linked_tables_may_share_ids(score, truth):
    summary = score(LINKED, truth)
    assert (summary["entities"], summary["exact_cluster_f1"]) == (3, 1)


@pytest.mark.parametrize(
    ("clusters", "truth", "message"),
    [
        (CLUSTERS + "1,y\n", TRUTH, "clusters.csv.*7"),
        (LINKED + "1,acm,y\n", TRUTH, "record '1' twice, in rows 2 and 6"),
        (LINKED, TRUTH, "truth.csv does not say which table"),
        (CLUSTERS, "ref_id,entity_id\n01,a\n", "no record in common.*'01'"),
        ("ref_id,entity_id\n", TRUTH, "no record in common.*no rows"),
        (CLUSTERS, "ref_id,entity_id\n1,\n", "labels no record"),
        (CLUSTERS, "ref_id,name,city\n1,Ann,Oslo\n", "needs a record id column and entity_id"),
        (CLUSTERS, "idACM,idDBLP\n1,2\n", "for pairs, a and b"),
        (CLUSTERS, "a,b,decision\n1,2,no\n", "pairs and the column decision"),
        (CLUSTERS, "a,b,answer\n1,2,unsure\n", "no verdict of same or different"),
        (CLUSTERS, "a,b\n1,\n", "row 2: a pair needs two ids"),
        (CLUSTERS, "a,b,answer\n1,2,maybe\n", "row 2: 'maybe' is no verdict"),
        (CLUSTERS, "a,b,answer\n1,2,same\n2,1,different\n", "rows 2 and 3 give one pair opposite"),
    ],
)
def test_bad_files_are_refused_with_the_cause(score, clusters, truth, message):
    with pytest.raises(InputError, match=message):
        score(clusters, truth)


def test_read_truth_follows_the_given_ids(file):
    assert read_truth(file("truth.csv", TRUTH), ["5", "9", "2", "1"]).tolist() == [1, -1, 0, 0]


def test_the_command_with_data(command, file, tmp_path):
    file(
        "references.csv",
        "ref_id,name,event_id\n1,Ann Lee,1\n2,Ann Lee,2\n3,Ann Lee,3\n4,A. B. Leigh,4\n5,Cy,4\n",
    )
    words = ["score", file("c.csv", CLUSTERS), "--truth", file("truth.csv", TRUTH), "--data", tmp_path]
    summary = json.loads(command(*words, "--json", "--out", tmp_path / "out").stdout)
    assert (summary["hard"]["entities"], summary["several_names"]["per_entity_recall"]) == (2, 0)
    entities = pd.read_csv(tmp_path / "out/entity-scores.csv")
    assert entities.precision.tolist() == pytest.approx([1 / 3, 0, 1])
    assert "hard entities (2)" in command(*words).stdout


def test_exact_names_reach_the_known_scores_on_real_credits(shared):
    folder = shared / "data/imdb_job_2013"
    names = pd.read_csv(folder / "references.csv", dtype=str, keep_default_na=False)[["ref_id", "name"]]
    summary = samewise.score(
        names.rename(columns={"name": "entity_id"}), folder / "truth.csv", folder
    ).summary
    assert round(summary["pairwise_f1"], 3) == 0.907
    assert round(summary["per_entity_precision"], 3) == 0.884
    assert summary["several_names"]["entities"] == 931
    assert round(summary["several_names"]["per_entity_recall"], 2) == 0.55


def test_hierarchies_are_scored_when_both_files_have_paths(command, file):
    tree = file("tree.csv", "id,entity_id,path\n1,a,bats\n2,b,bats\n3,c,cats\n4,d,cats\n")
    assert json.loads(command("score", tree, "--truth", tree, "--json").stdout)["hierarchy"]["node_f1"] == 1
    assert "\nnode " in command("score", tree, "--truth", tree).stdout
