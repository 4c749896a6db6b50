from rerun_history import History


def test_after_edits_copies_and_kills_a_rerun_equals_a_fresh_run(tmp_path):
    History(tmp_path, seed=1, with_models=False).play(rounds=4)
