"""Snakemake's graph of jobs, taught to decide by content.

Snakemake goes by file times and by what `.snakemake/` remembers, and has no setting for anything else. This is the one
module that reaches into it. The study's own rules, if it has any, keep Snakemake's usual ways.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import snakemake.workflow
from snakemake.dag import DAG
from snakemake.jobs import Job, Reason
from snakemake.rules import Rule

from latentbold.core.errors import InputError, plain_errors
from latentbold.core.reruns import earlier, folder
from latentbold.core.reruns.aliases import literal
from latentbold.core.reruns.digests import digest
from latentbold.core.reruns.recipe import Recipe
from latentbold.core.reruns.records import Record, read_record, read_records


def _ignored(value: Any) -> Any:
    return property(lambda self: value(), lambda self, new: None)


class ContentReason(Reason):
    """Why one of our jobs runs. What Snakemake infers from times and its own memory is dropped."""

    change: str | None = None
    updated_input = _ignored(set)
    params_changed = code_changed = input_changed = software_stack_changed = _ignored(bool)
    no_metadata = outdated_metadata = _ignored(bool)

    def __bool__(self) -> bool:
        return bool(self.change) or super().__bool__()

    def __str__(self) -> str:
        return self.change if self.change and not self.forced else super().__str__()

    def get_names(self) -> Iterator[str]:
        yield from [self.change.partition(":")[0].lower()] if self.change else super().get_names()


def _is_ours(rule: Rule) -> bool:
    return "settings" in rule.params.keys() and "/scripts/" in str(rule.script)  # noqa: SIM118


@cache
def _recipe(job: Job) -> Recipe | None:
    """None for a rule that is not ours, and for a job whose inputs await the winner."""
    if not _is_ours(job.rule) or any(path.flags.get("checkpoint_target") for path in job.input):
        return None
    return Recipe.of(job.rule.name, job.wildcards_dict, job.params.settings, job.input, job.output, job.log)


def _members(job: Any) -> list[Job]:
    """On a cluster, several jobs can be scheduled as one."""
    return list(job) if job.is_group() else [job]


def _say(text: str | None) -> None:
    if text:
        print(f"Note: {text}", file=sys.stderr)


class ContentDAG(DAG):
    """Before any job starts, whatever is not current leaves the results. A job whose inputs turn out as they were gets
    its files back instead of running."""

    def __init__(self, *arguments: Any, results: Path, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.results = results
        self._judged: set[Job] = set()
        self._offered: set[Job] = set()
        self._restored = 0
        self._outdated: list[Record] = []
        self._journal: folder.Journal | None = None

    def __len__(self) -> int:
        return super().__len__() - self._restored

    async def update_needrun(self, create_inventory: bool = False) -> None:
        if self.workflow.is_main_process:
            with plain_errors():
                self._judge()
        await super().update_needrun(create_inventory)

    def _judge(self) -> None:
        """Give each of our jobs its verdict, once."""
        jobs = [job for job in self.jobs if job not in self._judged and _is_ours(job.rule)]
        recipes = {job: _recipe(job) for job in jobs}
        self._judged.update(jobs)
        folder.require_outside(self.results, (path for x in recipes.values() if x for path in x.sources))
        remembered = cache(digest)
        for job, recipe in recipes.items():
            reason = self._reason[job] = ContentReason()
            if recipe:
                reason.change = recipe.change_since(read_record(self.results, recipe.job), self.results, remembered)

    async def postprocess(self, *arguments: Any, check_initial: bool = False, **options: Any) -> None:
        """`check_initial` is set once, when a run or a dry run has its jobs and is about to start them."""
        await super().postprocess(*arguments, check_initial=check_initial, **options)
        if not (check_initial and self.workflow.is_main_process):
            return
        with self._plain_errors():
            if self.workflow.touch:
                raise InputError("--touch changes nothing here, since content decides what is current and not time.")
            folder.require_ours(self.results, self._is_users_output)
            if not self.workflow.dryrun:
                self._clear(await self._current_jobs())
                self.workflow.iocache.deactivate()
                await self._restore_ready_jobs()

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        with plain_errors():
            try:
                yield
            except OSError as error:
                raise InputError(f"Cannot update {error.filename or self.results}: {error.strerror}.") from None

    def _is_users_output(self, name: str) -> bool:
        rules = (rule for rule in self.workflow.rules if not _is_ours(rule))
        return any(rule.is_producer(str(literal(self.results) / name)) for rule in rules)

    async def _current_jobs(self) -> set[str]:
        """The jobs whose results may stay: of the whole study, even if only a part of it was asked for."""
        current = self._up_to_date()
        if not any(job.rule.name == "report" for job in self.jobs):
            whole = ContentDAG(
                self.workflow,
                self.rules,
                results=self.results,
                targetrules={self.workflow.get_rule("all")},
                targetfiles=set(),
                priorityrules=set(),
                priorityfiles=set(),
                forcefiles={path for job in self.needrun_jobs() for path in job.output},
                ignore_incomplete=True,
            )
            decided = self.workflow.checkpoints.created_output
            before = set(decided)
            await whole.init()
            await whole.update_checkpoint_dependencies()
            decided.intersection_update(before)
            current |= whole._up_to_date()
        return current

    def _up_to_date(self) -> set[str]:
        return {recipe.job for job in self.jobs if not self.needrun(job) and (recipe := _recipe(job))}

    def _clear(self, current: set[str]) -> None:
        """Leave nothing in the results but these jobs' files."""
        results = self.results
        if folder.predates_records(results):
            _say(earlier.keep_unrecorded(results))
        self._journal = folder.Journal(results)
        self._outdated = [record for record in read_records(results) if record.job not in current]
        _say(earlier.keep_before_upgrade(results, self._outdated))
        _say(earlier.set_aside(results, self._outdated))
        folder.remove_empty_folders(results)

    def _is_forced(self, job: Job) -> bool:
        return job.rule in self.forcerules or not self.forcefiles.isdisjoint(job.output)

    async def _restore_ready_jobs(self) -> None:
        while fresh := self.ready_jobs - self._offered:
            ready = fresh.pop()
            self._offered.add(ready)
            members = _members(ready)
            recipes = [recipe for job in members if not self._is_forced(job) and (recipe := _recipe(job))]
            if len(recipes) == len(members) and all(map(earlier.is_restorable, recipes)):
                for recipe in recipes:
                    earlier.restore(recipe)
                self._restored += len(members)
                super().register_running({ready})
                await super().finish(ready)

    def register_running(self, jobs: Any) -> None:
        super().register_running(jobs)
        if self._journal:
            members = [job for ready in jobs for job in _members(ready)]
            with self._plain_errors():
                self._journal.note(name for job in members if (recipe := _recipe(job)) for name in recipe.outputs)

    async def finish(self, job: Any, update_checkpoint_dependencies: bool = True) -> bool:
        more = await super().finish(job, update_checkpoint_dependencies)
        if self._journal:
            with self._plain_errors():
                for recipe in filter(None, map(_recipe, _members(job))):
                    self._accept(recipe)
                await self._restore_ready_jobs()
        return more

    def _accept(self, recipe: Recipe) -> None:
        """A job on a cluster reads the config afresh, so it may have run under another than the rest."""
        record = read_record(self.results, recipe.job)
        if record and (record.code, record.settings) != (recipe.settings["code"], recipe.settings_digest):
            earlier.set_aside(self.results, [record])
            raise InputError(f"The study changed while it ran, before {recipe.job} started. Run it again.")
        earlier.discard(self.results, recipe.job)

    def cleanup_workdir(self) -> None:
        """Called when the last job has ended."""
        super().cleanup_workdir()
        if self._journal:
            folder.remove_empty_folders(self.results)
            aside = self.results / earlier.SET_ASIDE
            if any(read_record(aside, record.job) for record in self._outdated):
                _say(f"Results that are no longer current lie in {aside}.")

    async def check_output_mtime(self, job: Job, expanded_output: Any) -> None:
        """Snakemake would fail a job whose input is dated in the future, as after unzipping in another time zone."""


def decide_by_content(results: Path) -> None:
    """Make this run of Snakemake use the graph above."""
    if odd := re.search(r"\{\s*(\d[\w.]*|\w*\.[\w.]*)\s*[,}]", str(Path.cwd())):
        raise InputError(f"Snakemake cannot work in {Path.cwd()}, since it takes {odd[0]} for a wildcard. Rename it.")
    if literal(results) != results:
        results.mkdir(parents=True, exist_ok=True)  # jobs cannot make it through a dangling link
    snakemake.workflow.DAG = partial(ContentDAG, results=results)  # type: ignore[assignment,misc]
