def test_a_tolerance_of_zero_is_refused_and_not_taken_for_the_default(command, tmp_path):
    (tmp_path / "references.csv").write_text("ref_id,name,event_id\n1,Ann Oak,m1\n2,Anne Oak,m2\n")
    done = command("resolve", "imdb-local", tmp_path, "--out", tmp_path / "out", "--tolerance", "0")
    assert "The tolerance must be above 0" in done.stderr
