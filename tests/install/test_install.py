"""Builds a clone of the committed tree, installs it in three ways, removes it, and uses them.

Slow, and made for Debian, so .ci/run runs it and `make test` does not.
"""

import csv
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The clone builds as it would for a newcomer, not with the settings of the run around it.
OUTER_SETTINGS = {"BUILD", "CMAKE_ARGS", "MAKEFLAGS", "TOOLS"}
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in OUTER_SETTINGS}
C_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.\d|ld-linux.*")
INSTALLED_FILES = {
    "bin/l2chase",
    "include/l2chase.h",
    "share/bash-completion/completions/l2chase",
    "share/doc/l2chase/README.md",
    "share/doc/l2chase/docs/install.md",
    "share/l2chase/slurm/l2chase.sbatch",
    *(f"share/l2chase/plots/{script.name}" for script in ROOT.glob("plots/*.gp")),
}
USUAL_NAMES = {
    "share/doc/l2chase/LICENSE",
    "share/man/man1/l2chase.1",
    "share/zsh/site-functions/_l2chase",
}
DEBIAN_NAMES = {
    "share/doc/l2chase/copyright",
    "share/man/man1/l2chase.1.gz",
    "share/zsh/vendor-completions/_l2chase",
}


def run(*command, cwd=None):
    done = subprocess.run(
        command, cwd=cwd, env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        raise AssertionError(f"{command} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def install_deb(package, root):
    database = root / "var/lib/dpkg"
    (database / "updates").mkdir(parents=True)
    (database / "status").touch()
    options = f"--root={root}", f"--log={root}/log", "--force-depends,not-root,bad-path"
    # Not --install, whose only further step is ldconfig, which this bare root cannot run.
    run("dpkg", *options, "--unpack", package)
    return root / "usr"


def install_archive(package, root):
    root.mkdir()
    run("tar", "-xzf", package, "-C", root, "--strip-components=1")
    return root


def version_of(text):
    return tuple(int(part) for part in text.split("."))


def broken_links(folder):
    """The links of the Markdown pages under this folder that lead to no file or no heading."""
    for page in folder.rglob("*.md"):
        prose = "".join(page.read_text("utf-8").split("```")[::2])
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                yield f"{page.name}: {link}"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def toolkit_of(nvcc):
    """The folder of the toolkit. nvcc is asked, since the one on PATH may be a script elsewhere."""
    command = nvcc, "--dryrun", "-E", "-x", "cu", os.devnull
    steps = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return Path(re.search(r"^#\$ _HERE_=(.+)", steps, re.MULTILINE)[1], "nvcc").resolve().parents[1]


class DistributionToolkitTest(unittest.TestCase):
    def test_it_builds_with_an_nvcc_that_names_no_include_folder(self):
        """As Debian's and Ubuntu's, whose headers lie where the compiler looks by itself."""
        real = toolkit_of("nvcc")
        with tempfile.TemporaryDirectory() as work:
            toolkit = Path(work, "toolkit")
            (toolkit / "bin").mkdir(parents=True)
            for path in (*real.glob("*"), *real.glob("bin/*")):
                if path.name not in ("bin", "include", "nvcc", "nvcc.profile"):
                    (toolkit / path.relative_to(real)).symlink_to(path)
            nvcc = shutil.copy(real / "bin/nvcc", toolkit / "bin")
            profile = (real / "bin/nvcc.profile").read_text()
            (toolkit / "bin/nvcc.profile").write_text(re.sub(r".*INCLUDES.*", "", profile))
            cmake = "env", f"CPATH={real}/include:{real}/include/cccl", "cmake"
            options = f"-DCMAKE_CUDA_COMPILER={nvcc}", "-DCMAKE_CUDA_ARCHITECTURES=80-real"
            run(*cmake, "-S", ROOT, "-B", f"{work}/build", *options)
            run(*cmake, "--build", f"{work}/build", "--parallel", "2", "--target", "l2chase")
            self.assertIn("sm_80", run(f"{work}/build/l2chase", "--version"))


class InstallTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        clone, prefix = cls.folder / "my clone", cls.folder / "my prefix"
        run("git", "clone", "--quiet", ROOT.as_uri(), clone)
        cls.first_run = run("make", "run", "ARGS=--ws 4K,16K", cwd=clone)
        run("make", "install", "package", f"PREFIX={prefix}", cwd=clone)
        (archive,), (deb,) = clone.glob("build/*.tar.gz"), clone.glob("build/*.deb")
        cls.deb = shutil.copy(deb, cls.folder)
        cls.prefixes = {
            "clone": prefix,
            "tar.gz": install_archive(archive, cls.folder / "archive"),
            "deb": install_deb(deb, cls.folder / "debian"),
        }
        shutil.rmtree(clone)

    def test_make_run_prints_only_the_result(self):
        rows = csv.DictReader(self.first_run.splitlines())
        self.assertEqual({row["ws_bytes"] for row in rows}, {"4096", "16384"})

    def test_every_file_is_installed(self):
        for way, prefix in self.prefixes.items():
            with self.subTest(way):
                files = (path for path in prefix.rglob("*") if path.is_file())
                filled = {str(path.relative_to(prefix)) for path in files if path.stat().st_size}
                expected = INSTALLED_FILES | (DEBIAN_NAMES if way == "deb" else USUAL_NAMES)
                self.assertEqual(expected - filled, set())

    def test_the_links_of_the_manual_resolve(self):
        for way, prefix in self.prefixes.items():
            with self.subTest(way):
                self.assertEqual(list(broken_links(prefix / "share/doc/l2chase")), [])

    def test_control_a_manual_without_the_results_has_broken_links(self):
        with tempfile.TemporaryDirectory() as work:
            shutil.copytree(self.prefixes["deb"] / "share/doc/l2chase/docs", f"{work}/docs")
            self.assertIn("results.md: ../results", broken_links(Path(work)))

    def test_each_recorded_report_is_installed_as_a_baseline(self):
        reports = list(ROOT.glob("results/*-report"))
        self.assertTrue(reports)
        for way, prefix in self.prefixes.items():
            for report in reports:
                with self.subTest(f"{way} {report.name}"):
                    installed = prefix / "share/l2chase/results" / report.name
                    rows = run(prefix / "bin/l2chase", "compare", installed, report).splitlines()
                    experiments = {row["experiment"] for row in csv.DictReader(rows)}
                    self.assertLessEqual({"sweep", "map", "load"}, experiments)

    def test_it_sweeps_and_plots(self):
        for way, prefix in self.prefixes.items():
            with self.subTest(way), tempfile.TemporaryDirectory() as work:
                binary = prefix / "bin/l2chase"
                run(binary, *"--device cpu --ws 4K:64K -o cpu.csv --plot a.svg".split(), cwd=work)
                run(binary, "plot", "cpu.csv", "-o", "b.png", cwd=work)
                rows = list(csv.DictReader(Path(work, "cpu.csv").read_text().splitlines()))
                self.assertIn("65536", [row["ws_bytes"] for row in rows])
                self.assertIn("16 KiB", Path(work, "a.svg").read_text())
                self.assertEqual(Path(work, "b.png").read_bytes()[:4], b"\x89PNG")

    def test_the_example_of_the_manual_builds_and_runs(self):
        page = (ROOT / "docs/library.md").read_text()
        source, lists = (
            re.search(rf"```{name}\n(.*?)```", page, re.S)[1] for name in ("c", "cmake")
        )
        lists += "add_executable(alone levels.c)\n"
        lists += "target_link_libraries(alone l2chase::l2chase_static)\n"
        for way, prefix in self.prefixes.items():
            with self.subTest(way), tempfile.TemporaryDirectory() as work:
                Path(work, "levels.c").write_text(source)
                Path(work, "CMakeLists.txt").write_text(lists)
                (package,) = prefix.rglob("l2chase.pc")
                search = ("env", f"PKG_CONFIG_PATH={package.parent}")
                flags = shlex.split(run(*search, "pkg-config", "--cflags", "--libs", "l2chase"))
                run("cc", "levels.c", *flags, f"-Wl,-rpath,{package.parents[1]}", cwd=work)
                run("cmake", "-B", ".", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=work)
                run("cmake", "--build", ".", cwd=work)
                self.assertIn("libl2chase.so.1", run("readelf", "--dynamic", f"{work}/a.out"))
                self.assertNotIn("libl2chase", run("readelf", "--dynamic", f"{work}/alone"))
                for program in ("a.out", "levels", "alone") if way == "deb" else ("alone",):
                    self.assertRegex(run(f"{work}/{program}", "cpu"), r"plain L1: \d")

    def test_the_libraries_export_the_header_and_nothing_else(self):
        declared = set(re.findall(r"\b(l2chase_\w+)\(", (ROOT / "include/l2chase.h").read_text()))
        for name, option in (("libl2chase.so", "--dynamic"), ("libl2chase.a", "--extern-only")):
            (library,) = self.prefixes["deb"].rglob(name)
            symbols = run("nm", "--defined-only", option, library)
            self.assertEqual(set(re.findall(r"^\w+ \w (\S+)", symbols, re.M)), declared, name)

    def test_the_man_page_is_found(self):
        for way, prefix in self.prefixes.items():
            with self.subTest(way):
                self.assertIn("--device", run("man", "-M", prefix / "share/man", "l2chase"))

    def test_the_version_names_cuda_and_the_architectures(self):
        text = run(self.prefixes["deb"] / "bin/l2chase", "--version")
        self.assertIn(run("dpkg-deb", "--field", self.deb, "Version").strip(), text)
        self.assertRegex(text, r"(?s)CUDA 1\d\.\d.*sm_80 sm_90.*compute_\d+")

    def test_it_needs_only_the_c_library_and_has_no_rpath(self):
        for way, prefix in self.prefixes.items():
            with self.subTest(way):
                dynamic = run("readelf", "--dynamic", prefix / "bin/l2chase")
                needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
                self.assertIn("libc.so.6", needed)
                self.assertEqual([name for name in needed if not C_LIBRARY.fullmatch(name)], [])
                self.assertNotRegex(dynamic, "RPATH|RUNPATH")

    def test_the_docs_and_the_deb_state_the_glibc_that_it_needs(self):
        symbols = run("objdump", "--dynamic-syms", self.prefixes["deb"] / "bin/l2chase")
        needed = max(re.findall(r"GLIBC_([\d.]+)", symbols), key=version_of)
        stated = re.findall(r"glibc (\S+) or later", (ROOT / "docs/install.md").read_text())
        newest = re.findall(rf"\(GLIBC_{needed}\) +(\w+)", symbols)
        self.assertEqual([needed], stated, f"because of {newest}")
        self.assertEqual(run("dpkg-deb", "--field", self.deb, "Depends"), f"libc6 (>= {needed})\n")

    def test_apt_accepts_the_deb(self):
        self.assertIn("Inst l2chase", run("apt-get", "--simulate", "install", self.deb))
