"""A small study that suffers random edits, copies and kills, and must each time end as a fresh run would."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import yaml

from latentbold.paths import WORKFLOW

SUBJECTS = range(1, 9)
LONG_AGO = (1e9, 1e9)


def write_trials(folder, rng):
    """Always of one size and one old time, as if restored from an archive."""
    rows = []
    for subject in SUBJECTS:
        values = np.full(2, 0.5)
        for trial in range(30):
            choice = int(rng.random() < 1 / (1 + np.exp(-5 * (values[1] - values[0]))))
            outcome = int(rng.random() < [0.8, 0.2][(choice + trial // 15) % 2])
            values[choice] += 0.4 * (outcome - values[choice])
            rows.append((subject, trial + 1, "ab"[trial % 2], choice + 1, outcome, f"{rng.uniform(1, 2):.3f}"))
    table = pd.DataFrame(rows, columns=["subject", "trial", "kind", "choice", "outcome", "rt"])
    table.to_csv(folder / "trials.csv", index=False)
    os.utime(folder / "trials.csv", LONG_AGO)


def write_people(folder, rng):
    pd.DataFrame({"subject": SUBJECTS, "score": rng.integers(10, 99, 8)}).to_csv(folder / "people.csv", index=False)
    os.utime(folder / "people.csv", LONG_AGO)


def write_map(folder, rng, subject):
    path = folder / f"maps/sub-{subject}.nii"
    path.parent.mkdir(exist_ok=True)
    nib.save(nib.Nifti1Image(rng.normal(1, 1, (6, 6, 6)).astype("f4"), np.diag([4, 4, 4, 1])), path)
    os.utime(path, LONG_AGO)


def command(*arguments):
    return ["snakemake", *arguments, "-s", WORKFLOW / "Snakefile", "--cores", "2", "--configfile", "study.yaml"]


def content(path):
    """ISA-L can pack the same bytes in more than one way."""
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def current_files(results):
    """Each result's bytes, or only its name where those hold a time."""
    found = {}
    for path in sorted(results.rglob("*")):
        name = path.relative_to(results)
        if path.is_file() and name.parts[0] not in ("earlier", "logs"):
            is_timed = path.suffix in (".nc", ".pdf", ".html") or path.stem in ("diagnostics", "convergence")
            found[str(name)] = None if is_timed or name.parts[0] == "records" else content(path)
    provenance = json.loads(found["provenance.json"])
    return found | {"provenance.json": provenance | {"jobs": [job["job"] for job in provenance["jobs"]]}}


class History:
    def __init__(self, root, seed, with_models):
        self.root, self.rng = Path(root), np.random.default_rng(seed)
        self.folder, self.copies = self.root / "study", 0
        self.target = "all" if with_models else "results/provenance.json"
        self.config = {
            "data": {"trials": "trials.csv", "participants": "people.csv", "levels": {"kind": ["a", "b"]}},
            "mixed_models": {"speed": "rt ~ kind + (1 | subject)"},
            "imaging": {"groups": {"mean": {"maps": "maps/sub-{subject}.nii"}}, "inference": {"permutations": 100}},
        }
        self.events = [self.new_trials, self.new_score, self.new_map, self.exclude, self.reorder_levels, self.rename]
        self.events += [self.copy, self.damage, self.kill, self.run_a_part]
        if with_models:
            fixed = {"model": "rescorla_wagner", "fixed": {"alpha": 0.9}}
            self.config["models"] = {"learner": {"model": "rescorla_wagner"}, "rival": fixed}
            self.config["task"] = {"options": [1, 2]}
            self.config["sampler"] = {"chains": 2, "warmup": 400, "draws": 1000}
            self.events += [self.change_rival, self.pin]
        self.folder.mkdir()
        self.new_trials(), self.new_score()
        for subject in SUBJECTS:
            write_map(self.folder, self.rng, subject)

    def new_trials(self):
        write_trials(self.folder, self.rng)

    def new_score(self):
        write_people(self.folder, self.rng)

    def new_map(self):
        write_map(self.folder, self.rng, self.rng.choice(SUBJECTS))

    def exclude(self):
        self.config["data"]["exclude"] = [int(self.rng.choice(SUBJECTS))]

    def reorder_levels(self):
        self.config["data"]["levels"]["kind"].reverse()

    def rename(self):
        for section in self.config["mixed_models"], self.config["imaging"]["groups"]:
            name, settings = section.popitem()
            section[f"{name}x"] = settings

    def change_rival(self):
        self.config["models"]["rival"]["fixed"]["alpha"] = float(self.rng.choice([0.1, 0.4, 0.9]))

    def pin(self):
        self.config["winner"] = [None, "learner", "rival"][self.rng.integers(3)]

    def copy(self):
        self.copies += 1
        target = self.root / f"copy{self.copies}"
        ignored = shutil.ignore_patterns(".snakemake")
        self.folder = shutil.copytree(self.folder, target, ignore=ignored, copy_function=shutil.copy)

    def damage(self):
        if tables := sorted(self.folder.glob("results/[dfmi]*/**/*.tsv")):
            path = tables[self.rng.integers(len(tables))]
            path.unlink() if self.rng.random() < 0.5 else path.write_text("cut short")

    def kill(self):
        """Without warning, a moment after some job has started."""
        self.new_trials()
        self._write_config(self.folder)
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
        with subprocess.Popen(command(self.target), cwd=self.folder, **options) as main:
            starts = self.rng.integers(1, 4)
            for line in main.stdout:
                starts -= line.startswith("Execute ")
                if not starts:
                    time.sleep(self.rng.uniform(0, 1))
                    os.killpg(main.pid, signal.SIGKILL)
                    break
        self.run(self.folder, "--unlock")

    def run_a_part(self):
        self.run(self.folder, "results/data/trials.tsv")

    def _write_config(self, folder):
        (folder / "study.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False))

    def run(self, folder, *arguments):
        self._write_config(folder)
        done = subprocess.run(command(*arguments), cwd=folder, text=True, capture_output=True)
        assert not done.returncode, done.stdout + done.stderr

    def play(self, rounds):
        """Every event happens once, in random order, spread over these rounds."""
        self.run(self.folder, self.target)
        for number, chosen in enumerate(np.array_split(self.rng.permutation(len(self.events)), rounds)):
            for event in chosen:
                self.events[event]()
            self.run(self.folder, self.target)
            ignored = shutil.ignore_patterns(".snakemake", "results")
            fresh = shutil.copytree(self.folder, self.root / f"fresh{number}", ignore=ignored)
            self.run(fresh, self.target)
            found, expected = current_files(self.folder / "results"), current_files(fresh / "results")
            different = sorted(name for name in {*found, *expected} if found.get(name, 0) != expected.get(name, 0))
            assert not different, ([self.events[event].__name__ for event in chosen], different)
