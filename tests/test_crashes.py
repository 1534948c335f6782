"""After a crash the repository is as it was, or holds the whole commit, and the next run carries on."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import filelock
import psutil
import pytest

from tests.checkout import RIGHT, SOLVED, STUB, Checkout
from tests.conftest import needs_sandbox

pytestmark = pytest.mark.integration
STAGED, UNSTAGED = "import os\n", "# mine\n"


@pytest.fixture
def dirty(repo, server):
    server.say(RIGHT)
    repo.write({"words.py": STAGED + STUB, "new.txt": "staged"})
    repo.git("add", "-A")
    repo.write({"words.py": STAGED + STUB + UNSTAGED, "new.txt": "unstaged", "loose.txt": "untracked"})
    return repo


def is_committed(repo):
    """Fails unless every byte is where it belongs, before the bot's commit or after it."""
    text = repo.git("show", "HEAD:words.py")
    assert text in (STUB, SOLVED)
    assert (repo.git("show", ":words.py"), repo.read("words.py")) == (STAGED + text, STAGED + text + UNSTAGED)
    assert (repo.git("show", ":new.txt"), repo.read("new.txt"), repo.read("loose.txt")) == (
        "staged",
        "unstaged",
        "untracked",
    )
    assert repo.status == "AM new.txt\nMM words.py\n?? loose.txt\n"
    return text == SOLVED


def carries_on(repo):
    assert repo.apply().code == 0 and is_committed(repo)
    assert not list(repo.root.glob(".git/*.lock")) and not list(repo.root.glob(".git/bot/tmp/*"))
    assert repo.git("rev-list", "--count", "HEAD") == "2\n"


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 26))])
def test_kills_at_random_moments(dirty, tmp_path, seed):
    """The long seeds make 200 kills. Half are aimed at the milliseconds in which the repository is written."""

    def copy():
        shutil.rmtree(tmp_path / "copy", ignore_errors=True)
        return Checkout(shutil.copytree(dirty.root, tmp_path / "copy"))

    chance, first, started = random.Random(seed), copy(), time.monotonic()
    first.apply()
    duration = time.monotonic() - started
    kills, outcomes = 8 if seed else 2, []
    for number in range(kills):
        repo = copy()
        process = repo.start("apply", start_new_session=True)
        if number % 2:
            while process.poll() is None and not (repo.root / ".git/bot/landing.json").exists():
                time.sleep(0.001)
        time.sleep(chance.uniform(0, 0.03 if number % 2 else duration))
        with suppress(ProcessLookupError):
            os.killpg(process.pid, chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT]))
        process.communicate()
        with filelock.FileLock(repo.root / ".git/bot/lock", timeout=10):  # free once the last write is made
            outcomes.append(is_committed(repo))
        carries_on(repo)
    print(f"{kills} kills: {outcomes.count(False)} before the commit, {outcomes.count(True)} after it")


def test_ctrl_c_exits_with_130_and_kill_leaves_no_test_running(dirty, tmp_path):
    marker = tmp_path / "pid"
    for stop, code in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
        marker.unlink(missing_ok=True)
        flags = ("--sandbox", "off", "--test-cmd", f"echo $$ > {marker}; exec sleep 60")
        # A suite that a shell has put in the background ignores Ctrl-C, and so would the bot.
        process = dirty.start("apply", *flags, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        while not (marker.exists() and marker.read_text()):
            time.sleep(0.01)
        tests = psutil.Process(int(marker.read_text()))
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1] and process.returncode == code
        time.sleep(0.2)
        assert not tests.is_running() or tests.status() == psutil.STATUS_ZOMBIE
        assert not is_committed(dirty)


def test_a_power_cut_between_the_branch_and_the_files_is_finished_by_the_next_run(dirty):
    """The hook kills the bot and its writer just after the branch has moved."""
    writer = "$(awk '{print $4}' /proc/$PPID/stat)"
    dirty.hook(
        "reference-transaction", f"[ $1 != committed ] || kill -9 {writer} $(awk '{{print $4}}' /proc/{writer}/stat)"
    )
    assert dirty.bot("apply").code == -9
    assert dirty.git("show", "HEAD:words.py") == SOLVED and dirty.read("words.py") == STAGED + STUB + UNSTAGED
    (dirty.root / ".git/hooks/reference-transaction").unlink()
    assert "finished an interrupted write of words.py" in dirty.bot("apply").err
    carries_on(dirty)


@needs_sandbox
@pytest.mark.long
def test_a_full_disk_at_each_stage(dirty, tmp_path):
    """The repository lies on a small file system, which fills up later and later in the run."""
    script = f"""
cp -a {dirty.root} disk/repo && cd disk/repo
head -c $1 /dev/zero > ../spare; cat /dev/zero > ../filler 2>/dev/null; rm ../spare
{sys.executable} -m bot apply --sandbox off; code=$?
cp -a . {tmp_path}/after; exit $code
"""
    (tmp_path / "disk").mkdir()
    codes = []
    for kilobytes in range(0, 400, 44):
        shutil.rmtree(tmp_path / "after", ignore_errors=True)
        mount = ["bwrap", "--dev-bind", "/", "/", "--size", str(2**21), "--tmpfs", str(tmp_path / "disk")]
        command = [*mount, "sh", "-c", script, "sh", str(kilobytes * 1024)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        codes.append(done.returncode)
        assert done.returncode in (0, 2) and "Traceback" not in done.stderr, done.stderr
        after = Checkout(tmp_path / "after")
        assert after.read("words.py") in (STAGED + STUB + UNSTAGED, STAGED + SOLVED + UNSTAGED)
        carries_on(after)
        if done.returncode == 0:
            break
    assert (codes[0], codes[-1]) == (2, 0)
