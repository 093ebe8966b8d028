import pytest

from evenhand.errors import EvenhandError
from evenhand.fitting import toolchain


def test_a_users_own_cmdstan_is_used_in_place_of_the_download(monkeypatch):
    managed = toolchain.ensure_toolchain()
    monkeypatch.setenv("EVENHAND_CMDSTAN", managed.cmdstan)
    own = toolchain.ensure_toolchain()
    assert (own.cmdstan, own.prefix, own.versions["cmdstan"]) == (
        managed.cmdstan,
        managed.prefix,
        "2.39.0",
    )
    assert own.built("independent") != managed.built("independent")


@pytest.mark.parametrize(
    ("variable", "message"),
    [("EVENHAND_CMDSTAN", "not a CmdStan folder"), ("EVENHAND_CACHE", "a space")],
)
def test_unusable_folders_are_named(monkeypatch, tmp_path, variable, message):
    monkeypatch.setenv(variable, str(tmp_path / "a b"))
    with pytest.raises(EvenhandError, match=message):
        toolchain.ensure_toolchain()


def test_programs_are_cached_by_content(monkeypatch, tmp_path):
    chain = toolchain.ensure_toolchain()
    built, source = chain.built("independent"), toolchain.stan_source("independent").read_text()
    monkeypatch.setattr(toolchain, "stan_source", lambda _: tmp_path / "moved.stan")
    (tmp_path / "moved.stan").write_text(source)
    assert chain.built("independent") == built
    (tmp_path / "moved.stan").write_text(source + "\n// edited")
    assert chain.built("independent") != built
