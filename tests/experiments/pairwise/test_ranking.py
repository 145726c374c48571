import io
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit

import raterlab
from raterlab import InputError
from tests.algorithms.pairwise.samples import random_votes


def sample(seed=0, n=6, rows=200):
    winner, loser, _ = random_votes(seed, n, rows)
    names = np.array([f"i{k}" for k in range(n)])
    return pd.DataFrame({"winner": names[winner], "loser": names[loser]})


def assert_golden(ranking, golden, columns):
    found = ranking.set_index("item").loc[golden["item"]]
    assert len(found) == len(ranking)
    assert_allclose(found[columns], golden[columns], atol=1e-6, rtol=0)


def test_llmfao_matches_evalica(shared):
    golden = pd.read_csv(shared / "pairwise/llmfao.golden.csv")
    ranking = raterlab.rank(shared / "pairwise/llmfao.csv", prior_sd=math.inf)
    assert_golden(ranking, golden, ["score"])


@pytest.mark.parametrize(
    ("name", "model"),
    [("baseball", "plain"), ("baseball", "home"), ("citations", "plain")],
)
def test_scores_and_errors_match_bradleyterry2(shared, name, model):
    golden = pd.read_csv(shared / f"pairwise/{name}.golden.csv").query("model == @model")
    ranking = raterlab.rank(
        shared / f"pairwise/{name}.csv",
        prior_sd=math.inf,
        home=model == "home",
        reference=golden["item"].iloc[0],
    )
    effect = golden["item"] == "(home advantage)"
    assert_golden(ranking, golden[~effect], ["score", "se"])
    if model == "home":
        (fit,) = ranking.attrs["fits"]
        assert_allclose([[fit["home"], fit["home_se"]]], golden[effect][["score", "se"]], atol=1e-6)


def test_icehockey_matches_bradleyterry2_once_its_errors_have_converged(shared):
    """R's glm stops after four steps here, and takes its errors from the start of the last one."""
    games = pd.read_csv(shared / "pairwise/icehockey.csv")
    golden = pd.read_csv(shared / "pairwise/icehockey.golden.csv")
    sides = [
        1.0 * (games["visitor"] == team) - (games["opponent"] == team) for team in golden["item"]
    ]
    design, result = np.array(sides[1:]), games["visitor_result"].to_numpy()
    lead, errors = logit((result + 0.5) / 2), []
    for _ in range(8):
        weight = expit(lead) * expit(-lead)
        covariance = np.linalg.inv(design * weight @ design.T)
        lead = design.T @ covariance @ design @ (weight * lead + result - expit(lead))
        errors.append(np.append(0, np.sqrt(np.diag(covariance))))
    assert_allclose(errors[3], golden["se"], atol=1e-12)
    ranking = raterlab.rank(games, prior_sd=math.inf, reference=golden["item"][0])
    assert_golden(ranking, golden.assign(se=errors[-1]), ["score", "se"])


@pytest.mark.parametrize(
    "method", ["bradley_terry", "thurstone", "learnt_shape", "net_wins", "mean_wins"]
)
def test_every_method_orders_clear_votes(method):
    votes = pd.DataFrame({"winner": list("aab") * 4, "loser": list("bcc") * 4})
    ranking = raterlab.rank(votes, method=method)
    assert list(ranking) == ["item", "score", "se", "low", "high", "rank", "component"]
    assert ranking[["item", "rank"]].to_numpy().tolist() == [["a", 1], ["b", 2], ["c", 3]]


def test_equal_scores_share_a_rank():
    votes = pd.DataFrame({"winner": list("aabc"), "loser": list("bcdd")})
    assert raterlab.rank(votes)["rank"].tolist() == [1, 2, 2, 4]


def test_by_ranks_each_group_by_itself():
    parts = {"x": sample(1), "y": sample(2, n=4)}
    both = raterlab.rank(pd.concat(v.assign(trait=k) for k, v in parts.items()), by="trait")
    for trait, votes in parts.items():
        found, alone = both[both["trait"] == trait], raterlab.rank(votes)
        assert found["item"].tolist() == alone["item"].tolist()
        assert_allclose(found[["score", "se"]], alone[["score", "se"]], atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "thurston"}, "Did you mean 'thurstone'"),
        ({"method": "net_wins", "prior_sd": 1}, "takes no prior"),
        ({"home": True}, "which side was at home"),
        ({"reference": "i9"}, "Unknown reference item 'i9'"),
        ({"by": "rank"}, "own column 'rank'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        raterlab.rank(sample().assign(rank=1), **options)


def test_pairs_and_rank_keep_ids_through_the_commands(command, tmp_path):
    ids = ["007", "7", "NA", "=1+1", "名前", "a,b"]
    pd.DataFrame({"item": ids}).to_csv(tmp_path / "items.csv", index=False)
    text = {"dtype": str, "keep_default_na": False}
    command("pairs", "--items", "items.csv", "--count", 9, "-o", "pairs.csv")
    asked = pd.read_csv(tmp_path / "pairs.csv", **text)
    asked.assign(winner="left").to_csv(tmp_path / "votes.csv", index=False)
    more = command("pairs", "--items", "items.csv", "--votes", "votes.csv", "--count", 9)
    assert "Only 6 of 9" in more.stderr
    ranking = pd.read_csv(
        io.StringIO(command("rank", "votes.csv", "--plot", "r.svg").stdout), **text
    )
    # CSV marks a would-be formula as text, once however often the file makes the trip.
    assert set(ranking["item"]) == set(ids) - {"=1+1"} | {"'=1+1"}
    assert "名前" in (tmp_path / "r.svg").read_text(encoding="utf-8")
    assert "no prior" in command("rank", "votes.csv", "--mle", "--prior-sd", 1, status=2).stderr


def test_rank_loads_no_heavy_library(tmp_path):
    sample().to_csv(tmp_path / "votes.csv", index=False)
    arguments = [sys.executable, "-X", "importtime", "-m", "raterlab", "rank", "votes.csv"]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pandas" in loaded
    assert not loaded & {"dask", "mlflow", "altair", "networkx", "scipy.stats"}
