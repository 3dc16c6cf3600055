import hashlib
import shutil
import subprocess
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from annotation.lexicon import WordNetError, ensure_wordnet, install


@pytest.fixture
def wordnet():
    ensure_wordnet()
    return install.wordnet_path()


@pytest.fixture
def target(tmp_path):
    return tmp_path / "data" / "3.0"


@pytest.fixture
def downloader(tmp_path, monkeypatch):
    """Stands in for NLTK's downloader, so that no test depends on the internet."""

    def define(info="pass", download="return False"):
        (tmp_path / "nltk.py").write_text(
            "import pathlib, shutil, time\n"
            "class downloader:\n"
            "  class Downloader:\n"
            f"    def info(self, name): {info}\n"
            f"def download(name, folder, quiet): {download}\n"
        )
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    return define


def zip_like_nltk(wordnet, folder):
    (folder / "corpora").mkdir(parents=True)
    with zipfile.ZipFile(folder / "corpora/wordnet.zip", "w") as archive:
        for name in install.FILES:
            archive.write(wordnet / name, f"wordnet/{name}")


def assert_same(target, wordnet):
    assert all((target / n).read_bytes() == (wordnet / n).read_bytes() for n in install.FILES)
    assert {path.name for path in target.parent.iterdir()} == {"3.0", "install.lock"}


def test_a_copy_that_nltk_has_is_used(wordnet, target, tmp_path, monkeypatch):
    zip_like_nltk(wordnet, tmp_path / "nltk_data")
    monkeypatch.setattr("nltk.data.path", [str(tmp_path / "nltk_data")])
    monkeypatch.setattr(install, "SYSTEM_FOLDERS", ())
    install.install_wordnet(target, {"installed": install.find_installed})
    assert_same(target, wordnet)


def test_nltks_download_is_used(wordnet, target, tmp_path, downloader):
    zip_like_nltk(wordnet, tmp_path / "server")
    downloader(download=f"return shutil.copytree(r'{tmp_path}/server', folder, dirs_exist_ok=True)")
    install.install_wordnet(target, {"download": install.download_with_nltk})
    assert_same(target, wordnet)


def test_a_download_that_hangs_gives_way_to_the_next_source(
    wordnet, target, downloader, monkeypatch
):
    downloader(info="time.sleep(600)")
    monkeypatch.setattr(install, "ANSWER_SECONDS", 0.3)
    sources = {"download": install.download_with_nltk, "next": lambda scratch: [wordnet]}
    install.install_wordnet(target, sources)
    assert_same(target, wordnet)


@pytest.mark.skipif(not shutil.which("apt-get"), reason="needs apt")
def test_debians_packages_are_unpacked_with_no_earlier_update(
    wordnet, target, tmp_path, monkeypatch
):
    entries = []
    for package in ("wordnet-base", "wordnet-sense-index"):
        root, deb = tmp_path / package, tmp_path / f"{package}.deb"
        for folder in ("DEBIAN", "usr/share/wordnet"):
            (root / folder).mkdir(parents=True, mode=0o755)
        control = f"Package: {package}\nVersion: 3.0\nArchitecture: all\nDescription: test\n"
        (root / "DEBIAN/control").write_text(control)
        for name in install.FILES:
            if (name == "index.sense") == (package == "wordnet-sense-index"):
                shutil.copy(wordnet / name, root / "usr/share/wordnet")
        subprocess.run(["dpkg-deb", "-Znone", "-b", root, deb], check=True, capture_output=True)
        digest = hashlib.sha256(deb.read_bytes()).hexdigest()
        size = deb.stat().st_size
        entries.append(f"{control}Filename: ./{deb.name}\nSize: {size}\nSHA256: {digest}\n")
    (tmp_path / "Packages").write_text("\n".join(entries))
    (tmp_path / "sources.list").write_text(f"deb [trusted=yes] copy:{tmp_path} ./\n")
    (tmp_path / "status").touch()
    (tmp_path / "apt.conf").write_text(
        f'Dir::Etc "{tmp_path}";\nDir::State::status "{tmp_path}/status";\n'
    )
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
    install.install_wordnet(target, {"Debian": install.unpack_debian_packages})
    assert_same(target, wordnet)


def test_when_all_fail_the_error_says_why_and_what_to_do(
    wordnet, target, tmp_path, downloader, monkeypatch
):
    other_version = shutil.copytree(wordnet, tmp_path / "3.1")
    (other_version / "data.noun").write_bytes(b"shifted" + (wordnet / "data.noun").read_bytes())
    downloader()
    monkeypatch.setenv("PATH", str(tmp_path / "no-apt-here"))
    sources = {
        "system": lambda scratch: [other_version],
        "download": install.download_with_nltk,
        "Debian": install.unpack_debian_packages,
    }
    reasons = r"system: version 3.0 was not found; download: could not.*apt-get.*nltk_data"
    with pytest.raises(WordNetError, match=reasons):
        install.install_wordnet(target, sources)
    assert not target.exists()


def test_two_first_uses_together_fetch_once(wordnet, target):
    fetches = []

    def fetch_slowly(scratch):
        fetches.append(scratch)
        time.sleep(0.3)
        return [wordnet]

    # The lock belongs to an open file, so threads contend for it just as processes do.
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(install.install_wordnet, [target] * 2, [{"slow": fetch_slowly}] * 2))
    assert len(fetches) == 1
    assert_same(target, wordnet)
