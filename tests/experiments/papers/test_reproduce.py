import pandas as pd

from gcl_env.cli import main


def test_reproduce_judges_each_claim_and_saves_figures_with_their_data(tmp_path, capsys):
    assert main(["reproduce", "--out", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert "DOES NOT HOLD: Reinforcement learning matters above all" in printed
    assert "HOLDS: Fig. 3: voting matters most" in printed
    assert "HOLDS: Fig. 4: local exploration" in printed
    assert "no imitation sets imitation=off." in printed and "gcl-env watch collective_q " in printed
    verdicts = pd.read_csv(tmp_path / "claims.csv")["verdict"]
    assert verdicts.value_counts().to_dict() == {"holds": 5, "does not hold": 3}
    for name in "actions", "ablations", "exploration", "collective_learning":
        assert (tmp_path / "figures" / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (tmp_path / "figures" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert pd.read_csv(tmp_path / "curves.csv")["condition"].nunique() == 13
