from tests.made_up import Turn, store, write_transcripts


def test_stats_counts_each_stage(run, workspace):
    lines = ["A dog.", "A dogs.", "B dog.", "A soup.", "C ladder.", "D key."]
    store(workspace, {"talk": [Turn(0, *line.split()) for line in lines], "aside": [Turn(0, "E", "Hm.")]})
    before = run("stats", "--json")
    assert (before.json["turns"], before.json["pairs"]) == (7, None)
    assert "dialogkit build-pairs" in before.err

    run("build-pairs", "--min-similarity", 0.5)
    stats = run("stats", "--json").json
    assert stats["stages"]["joined"] == {"scripts": 2, "turns": 6, "speakers": 5}
    assert stats["stages"]["paired"] == {"scripts": 1, "turns": 3, "speakers": 2, "pairs": 2}
    assert stats["stages"]["filtered"] == {"scripts": 1, "turns": 2, "speakers": 2, "pairs": 1}
    assert stats["similarity_histogram"] == [1, *[0] * 18, 1]
    assert "0.95-1.00          1 ####" in run("stats").out


def test_stats_of_a_script_shows_its_lines(run, tmp_path):
    run("scrape", write_transcripts(tmp_path / "scripts", [1]))
    lines = run("stats", "film-1", "--json").json["lines"]
    assert (lines[0]["kind"], lines[0]["text"]) == ("heading", "[Scene: Room 0]")
