"""`people` against Splink on historical_50k: whole processes, from the CSV file to the clusters' file.

    python benchmarks/splink_people.py [DATA_FOLDER] [--runs N] [--splink-python PYTHON]

Splink 5 is set up as in its documented example for this data: the same blocking, comparisons, training steps
and threshold. Neither tool sees a label.
"""

import argparse
import sys
import tempfile
from pathlib import Path

AREA = "substr(postcode_fake,1,3)"
BLOCKING = [
    ("substr(first_name,1,3)", "substr(surname,1,4)"),
    ("surname", "dob"),
    ("first_name", "dob"),
    ("postcode_fake", "first_name"),
    ("postcode_fake", "surname"),
    ("dob", "birth_place"),
    (AREA, "dob"),
    (AREA, "first_name"),
    (AREA, "surname"),
    ("substr(first_name,1,2)", "substr(surname,1,2)", "substr(dob,1,4)"),
]
SURE = [
    ("first_name", "surname", "dob"),
    ("substr(first_name,1,2)", "surname", "substr(postcode_fake,1,2)"),
    ("dob", "postcode_fake"),
]


def run_splink(records: str, out: str) -> None:
    import duckdb
    import splink.comparison_library as cl
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on

    db = duckdb.connect()
    db.read_csv(records, header=True, all_varchar=True).project(
        "record_id::BIGINT AS record_id, first_name, surname, dob, birth_place, postcode_fake, occupation, "
        "first_name || ' ' || surname AS both_names"
    ).to_table("people")
    settings = SettingsCreator(
        link_type="dedupe_only",
        unique_id_column_name="record_id",
        blocking_rules_to_generate_predictions=[block_on(*key) for key in BLOCKING],
        comparisons=[
            cl.ForenameSurnameComparison(
                "first_name", "surname", forename_surname_concat_col_name="both_names"
            ),
            cl.DateOfBirthComparison("dob", input_is_string=True),
            cl.PostcodeComparison("postcode_fake"),
            cl.ExactMatch("birth_place").configure(term_frequency_adjustments=True),
            cl.ExactMatch("occupation").configure(term_frequency_adjustments=True),
        ],
        retain_matching_columns=False,
    )
    linker = Linker(DuckDBAPI(connection=db).register("people"), settings, log_level="WARNING")
    linker.training.estimate_probability_two_random_records_match(
        [block_on(*key) for key in SURE], recall=0.6
    )
    linker.training.estimate_u_using_random_sampling(max_pairs=1e7, seed=1)
    for key in ("first_name", "surname"), ("dob",):
        linker.training.estimate_parameters_using_expectation_maximisation(
            block_on(*key), estimate_without_term_frequencies=True
        )
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(
        linker.inference.predict(), threshold_match_probability=0.95
    )
    clusters.as_duckdbpyrelation().project("record_id, cluster_id AS entity_id").write_csv(out, header=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--runs", type=int, default=3, help="The quickest of this many is reported.")
    parser.add_argument("--splink-python", default=sys.executable, help="A Python that has Splink 5.")
    parser.add_argument("--splink-to", help=argparse.SUPPRESS)
    options = parser.parse_args()
    folder = options.data / "historical_50k"
    if options.splink_to:
        run_splink(str(folder / "records.csv"), options.splink_to)
        return

    from measure import measure

    import samewise

    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "run"), Path(scratch, "splink.csv")
        commands = {
            "Splink": [options.splink_python, __file__, options.data, "--splink-to", theirs],
            "Samewise": [sys.executable, "-m", "samewise", "resolve", "people", folder, "--out", ours],
        }
        runs = [[measure(*command) for command in commands.values()] for _ in range(options.runs)]
        best = [min(costs) for costs in zip(*runs, strict=True)]
        print("| Tool | Pairwise F1 | B-cubed F1 | Seconds | Of Splink's | CPU seconds | GiB |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        for tool, cost, clusters in zip(commands, best, [theirs, ours / "clusters.csv"], strict=True):
            scores = samewise.score(clusters, folder / "truth.csv").summary
            print(
                f"| {tool} | {scores['pairwise_f1']:.3f} | {scores['b_cubed_f1']:.3f} | {cost.seconds:.1f} | "
                f"{cost.seconds / best[0].seconds:.2f} | {cost.cpu_seconds:.1f} | {cost.gib:.2f} |"
            )


if __name__ == "__main__":
    main()
