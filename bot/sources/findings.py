"""Has the session clear the findings of the project's tools: all, those in some paths, or those on new lines."""

from collections.abc import Sequence

from bot.core.paths import is_below
from bot.core.text import listing
from bot.engine.clearing.run import Clearing
from bot.engine.clearing.steps import by_rule, task_for
from bot.engine.delivery import Destination
from bot.engine.session import Session
from bot.git.recency import lines_changed
from bot.git.trees import changed_paths
from bot.index.files import source_in
from bot.languages.checker import Finding


def clear_findings(session: Session, destination: Destination, paths: Sequence[str], since: str | None) -> None:
    repo, tree, polisher = session.repo, destination.tree, session.polisher
    files = session.project.files_below(paths)
    if since:
        files = sorted(set(files).intersection(changed_paths(repo, since, tree)))
    found = polisher.inspector.checks(files, is_everything=not paths and not since)
    if not (checks := polisher.working(found, tree)):
        if found:
            polisher.inspector.findings(found, tree)  # raises the reason
        if files:
            session.progress.note("no linter or type checker is set up here; --check-cmd names one")
        return
    findings = [f for f in polisher.inspector.findings(checks, tree) if is_below(f.path, paths)]
    if since:
        new = {path: lines_changed(repo, since, tree, path) for path in {finding.path for finding in findings}}
        findings = [f for f in findings if new[f.path].intersection(range(f.line, f.last_line + 1))]
    tools = listing(list(dict.fromkeys(check.checker.name for check in checks)), 6)
    session.progress.note(f"{tools}: {len(findings) or 'no'} finding{'s' * (len(findings) != 1)}")
    # Fixes move and reword lines, so an old finding is known by its line being as it was.
    chosen = {finding.kind for finding in findings}
    old = {path: {line.strip() for line in source_in(repo, since, path).lines} for path, *_ in chosen if since}
    exact = {(finding.kind, finding.code) for finding in findings}

    def is_wanted(finding: Finding) -> bool:
        if not since or (finding.kind, finding.code) in exact:
            return is_below(finding.path, paths)
        return finding.kind in chosen and finding.code not in old[finding.path]

    if left := Clearing(session, destination, checks, is_wanted).run():
        groups = by_rule(left)
        more = "; --max-tasks lets the model try more of them" * (len(groups) > session.settings.max_tasks)
        session.progress.note(f"{len(left)} left: {listing([str(group[0]) for group in groups.values()], 2)}{more}")
        session.progress.left([task_for(group, "left") for group in groups.values()])
