"""Small git repositories, for versions of a model."""

import subprocess


def git(folder, *words):
    settings = ["user.name=Designer", "user.email=designer@example.com", "commit.gpgsign=false"]
    command = ["git", *(word for each in settings for word in ("-c", each)), *words]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def commit(folder, message="Save the rules"):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "-m", message)
