"""Datasets from R packages, on a mirror that each test serves on loopback."""

import functools
import gzip
import hashlib
import io
import tarfile
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pandas as pd
import pytest

from rstyle import RStyleError, RStyleWarning, data, load
from rstyle.datasets import mirror as mirror_module
from rstyle.datasets import packages

SAVED = Path(__file__).with_name("files")  # from make.R
FILES = {
    "DESCRIPTION": b"Package: books\n",
    "data/plots.rda": (SAVED / "plots.rda").read_bytes(),
    "data/survey.RData": (SAVED / "several.rda").read_bytes(),
    "data/spaced.txt.gz": gzip.compress(b"# made up\ndose  feed\nr1 1.5 'b c'\nr2 NA  B\nr3 2 a\n"),
    "data/semi.csv": b"x;g\n1.5;u\n2;t\n",
    "data/scripted.R": b'scripted <- data.frame(x = 1); file.create("ran")\n',
    "data/scripted.tab": b"x\n2\n",
    "data/damaged.rda": (SAVED / "plots.rda").read_bytes()[:60],
    "tests/data/other.csv": b"x\n1\n",
}


def tarball(files=FILES, top="books", links=()):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for path, held in files.items():
            member = tarfile.TarInfo(f"{top}/{path}")
            member.size = len(held)
            archive.addfile(member, io.BytesIO(held))
        for path, target in links:
            member = tarfile.TarInfo(f"{top}/{path}")
            member.type, member.linkname = tarfile.SYMTYPE, str(target)
            archive.addfile(member)
    return content.getvalue()


class Mirror:
    def __init__(self, root):
        self.folder = root / "src/contrib"
        self.folder.mkdir(parents=True)
        self.asked, self.hangs_up = [], False
        own = self

        class Handler(SimpleHTTPRequestHandler):
            def log_message(self, *_):
                pass

            def copyfile(self, source, output):
                own.asked.append(self.path)
                output.write(source.read(20 if own.hangs_up else -1))

        self.server = HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=root))
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.publish(tarball())

    def publish(self, content, checksum=None, others=""):
        self.content = content
        (self.folder / "books_1.10-2.tar.gz").write_bytes(content)
        checksum = checksum or hashlib.md5(content).hexdigest()
        index = f"{others}Package: books\nVersion: 1.10-2\nImports: a,\n  b\nMD5sum: {checksum}\n"
        (self.folder / "PACKAGES.gz").write_bytes(gzip.compress(index.encode()))

    def data(self, name=None, package="books"):
        return data(name, package=package, repos=self.url)

    def close(self):
        self.server.shutdown()
        self.server.server_close()


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    served = Mirror(tmp_path / "mirror")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(mirror_module, "CRAN", served.url)  # so that no slip leaves the machine
    monkeypatch.chdir(tmp_path)
    yield served
    served.close()


def cached():
    return [path for path in Path("cache").rglob("*") if path.is_file()]


def test_a_frame_has_its_levels_and_row_names(mirror):
    plots = mirror.data("plots")
    assert list(plots.dose.cat.categories) == ["low", "high", "none"]
    assert list(plots.index) == ["north", "south", "east"]
    pd.testing.assert_frame_equal(plots, load(SAVED / "plots.rda")["plots"])


def test_a_package_is_downloaded_once_and_kept_unchanged(mirror):
    mirror.data("plots")
    mirror.data("semi")
    assert mirror.asked == ["/src/contrib/PACKAGES.gz", "/src/contrib/books_1.10-2.tar.gz"]
    assert [path.read_bytes() for path in cached()] == [mirror.content]
    mirror.close()
    assert len(data("plots", package="books", repos=mirror.url + "/")) == 3


def test_each_mirror_has_its_own_cache(mirror, tmp_path):
    mirror.data("semi")
    other = Mirror(tmp_path / "other")
    try:
        other.publish(tarball(FILES | {"data/semi.csv": b"x;g\n7;u\n"}))
        assert other.data("semi").x.tolist() == [7]
    finally:
        other.close()


def test_text_is_read_as_r_reads_it(mirror):
    spaced = mirror.data("spaced")
    assert repr(spaced).split("\n") == [
        "   dose feed",
        "r1  1.5  b c",
        "r2   NA    B",
        "r3  2.0    a",
    ]
    assert list(spaced.feed.cat.categories) == ["a", "B", "b c"]
    assert mirror.data("semi").to_dict("list") == {"x": [1.5, 2], "g": ["u", "t"]}


def test_a_file_may_hold_several_datasets(mirror):
    assert mirror.data("wave.two").y.tolist() == [3, 4]
    assert list(mirror.data("survey")) == ["wave.one", "wave.two"]


def test_a_package_lists_its_datasets(mirror):
    assert list(mirror.data()) == ["damaged", "plots", "scripted", "semi", "spaced", "survey"]


def test_what_is_bundled_is_not_downloaded(mirror):
    assert len(mirror.data("Auto", "ISLR")) == 392
    assert mirror.asked == []


def test_the_newest_version_for_every_r_is_taken(mirror):
    others = "Package: books\nVersion: 1.9\n\nPackage: books\nVersion: 2.0\nPath: 9.0/Other\n\n"
    mirror.publish(tarball(), others=others + "Package: books\nVersion: 3.0/../x\n\n")
    assert len(mirror.data("plots")) == 3


def test_a_plain_index_will_do(mirror):
    (mirror.folder / "PACKAGES.gz").unlink()
    (mirror.folder / "PACKAGES").write_bytes(b"Package: a\r\n\r\nPackage: books\r\nVersion: 1.10-2")
    assert len(mirror.data("plots")) == 3


@pytest.mark.parametrize(
    ("name", "package", "message"),
    [
        ("plot", "books", "no dataset 'plot'. Did you mean 'plots'"),
        ("other", "books", "no dataset 'other'. It has .*'wave.one'"),
        ("scripted", "books", "R code, which rstyle never runs"),
        ("damaged", "books", "Cannot read"),
        ("plots", "Books", "no package 'Books'. Did you mean 'books'"),
        ("plots", "../books", "not the name of an R package"),
        ("plots", ["books"], "one name in quotes"),
        ("plots", None, "needs package="),
    ],
)
def test_what_is_not_there_is_refused(mirror, name, package, message):
    with pytest.raises(RStyleError, match=message):
        mirror.data(name, package)
    assert not Path("ran").exists()


def test_what_is_no_mirror_is_refused(mirror):
    with pytest.raises(RStyleError, match="must be one mirror's URL"):
        data("plots", package="books", repos=[mirror.url])
    with pytest.raises(RStyleError, match="answered 404"):
        data("plots", package="books", repos=mirror.url + "/web")
    (mirror.folder / "PACKAGES.gz").write_bytes(gzip.compress(b"<html>Sign in</html>"))
    with pytest.raises(RStyleError, match="lists no packages"):
        mirror.data("plots")


def test_no_network_is_said(mirror):
    mirror.close()
    with pytest.raises(RStyleError, match=r"Cannot reach .* check the network"):
        mirror.data("plots")
    assert cached() == []


@pytest.mark.parametrize(
    ("content", "checksum"),
    [(tarball(), "0" * 32), (tarball()[:-9], None), (b"<html>", None), (tarball(top="a"), None)],
    ids=["checksum", "cut short", "no archive", "another package"],
)
def test_a_broken_download_leaves_nothing(mirror, content, checksum):
    mirror.publish(content, checksum)
    with pytest.raises(RStyleError, match=r"broken download .* Nothing was kept"):
        mirror.data("plots")
    assert cached() == []
    mirror.publish(tarball())
    assert len(mirror.data("plots")) == 3


def test_a_dropped_connection_leaves_nothing(mirror):
    mirror.hangs_up = True
    with pytest.raises(RStyleError, match=r"is broken.* Nothing was kept"):
        mirror.data("plots")
    assert cached() == []


def test_a_damaged_cache_is_named(mirror):
    mirror.data("plots")
    cached()[0].write_bytes(b"x")
    with pytest.raises(RStyleError, match=r"cached .*books_1.10-2.tar.gz.* Delete it"):
        mirror.data("plots")


def test_a_cache_that_cannot_be_written_costs_only_a_warning(mirror):
    Path("cache").write_text("a file")
    with pytest.warns(RStyleWarning, match="XDG_CACHE_HOME"):
        assert len(mirror.data("plots")) == 3


def test_members_are_not_extracted_nor_links_followed(mirror, tmp_path):
    (tmp_path / "mine.csv").write_text("x\n1\n")
    links = [("data/linked.csv", tmp_path / "mine.csv")]
    mirror.publish(tarball(FILES | {"data/../../escaped.csv": b"x\n1\n"}, links=links))
    assert not {"linked", "escaped"} & set(mirror.data())
    assert not list(tmp_path.rglob("escaped.csv"))


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MOST_BYTES", 200, "gz is over"),
        ("MOST_BYTES", 5000, "Unpacked"),
        ("MOST_FILES", 3, "files"),
    ],
)
def test_a_package_past_a_limit_is_refused(mirror, monkeypatch, limit, value, message):
    monkeypatch.setattr(packages, limit, value)
    with pytest.raises(RStyleError, match=message):
        mirror.data("plots")
    assert cached() == []
