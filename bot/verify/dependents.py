"""The packages of a monorepo that depend on another, by what their manifests say."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

# For each kind of manifest: a file of its language, where it gives its own name, and how it names a dependency.
_MANIFESTS = {
    "package.json": ("index.js", r'"name"\s*:\s*"([^"]+)"', r'"NAME"\s*:'),
    "pyproject.toml": ("module.py", r"""(?m)^name\s*=\s*["']([^"']+)""", r"""(?im)["']NAME(?![\w.-])|^NAME\s*="""),
    "Cargo.toml": (
        "lib.rs",
        r'(?m)^name\s*=\s*"([^"]+)"',
        r'(?m)^NAME\s*[=.]|dependencies\.NAME\]|package\s*=\s*"NAME"',
    ),
    "go.mod": ("main.go", r"(?m)^module\s+(\S+)", r"(?m)(?:^|\s)NAME v\d"),
    "pom.xml": (
        "Main.java",
        r"(?s)\A(?:.*?</parent>)?.*?<artifactId>([^<]+)",
        r"(?s)<dependency>(?:(?!</dependency>).)*<artifactId>NAME<",
    ),
}


def dependent_files(root: Path, files: Sequence[str], path: str) -> list[str]:
    """For each package that depends on the one around `path`, directly or not, the name of a file in it."""
    found = []
    for manifest, (sample, own_name, dependency) in _MANIFESTS.items():
        folders = [PurePosixPath(file).parent for file in files if f"/{file}".endswith(f"/{manifest}")]
        home = next((parent for parent in PurePosixPath(path).parents if parent in folders), None)
        if home is None or len(folders) == 1:
            continue
        present = (folder for folder in folders if (root / folder / manifest).is_file())
        texts = {folder: (root / folder / manifest).read_text("utf-8-sig", "replace") for folder in present}
        reached = [home]
        for folder in reached:  # it grows
            if name := re.search(own_name, texts.get(folder, "")):
                pattern = dependency.replace("NAME", "[-_]".join(map(re.escape, re.split("[-_]", name[1].strip()))))
                reached += [other for other in texts if other not in reached and re.search(pattern, texts[other])]
        found += [str(folder / sample) for folder in reached[1:]]
    return found
