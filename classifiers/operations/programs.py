"""What one program does, by its name, its subcommand and its flags."""

import posixpath
import re
from functools import lru_cache
from itertools import pairwise

from classifiers.findings import Effect
from classifiers.operations.effects import action_of
from classifiers.operations.operation import Operation
from classifiers.operations.scripts import Command
from classifiers.operations.sql import opens_as_sql, sql_operation
from classifiers.operations.web import METHODS, http_operation


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# An exit status of 1 from these is an answer: no match, no such program, or a difference.
PREDICATES = _names("grep egrep fgrep zgrep rg ag ack diff cmp test [ which type pgrep pidof lsof")
# These move an editor's window, on which its next command acts.
WINDOW_MOVES = _names("open goto scroll_up scroll_down")
_READS = (PREDICATES | WINDOW_MOVES) | _names(
    "ls ll cat tac head tail less more nl wc find fd tree stat file du df pwd sort uniq cut tr awk "
    "gawk sed jq yq xxd od hexdump strings column comm paste fold rev basename dirname realpath "
    "readlink whereis locate whoami id uname hostname date env printenv ps top free uptime nproc "
    "lscpu lsblk ss netstat ping dig nslookup man md5sum sha1sum sha256sum cksum base64 zcat nm "
    "objdump readelf ldd bc expr seq journalctl dmesg getent history ffprobe identify pdfinfo "
    "nvidia-smi json.tool apt-cache dpkg-query"
)
_NEUTRAL = _names(
    "cd pushd popd echo printf true false : export set unset shift exit return break continue "
    "sleep wait clear read local trap ulimit umask alias shopt hash disown jobs yes submit"
)
_WRITES = {
    "create": _names(
        "mkdir touch tee ln cp install dd truncate mkfifo unzip gunzip gzip zip rsync scp"
    ),
    "update": _names("mv chmod chown chgrp patch apply_patch applypatch rename dos2unix mount"),
    "delete": _names("rm rmdir unlink shred kill pkill killall"),
}
_COMPILERS = _names("gcc g++ cc c++ clang clang++ rustc javac gfortran ld as ghc nvcc")
_CHECKS = _names(
    "pytest py.test unittest nose nose2 nosetests tox nox doctest jest vitest mocha rspec phpunit "
    "ctest bats prove mypy pyright flake8 pylint pyflakes eslint shellcheck py_compile"
)
_WITH_SUBCOMMANDS = _names(
    "git gh pip pipx uv conda mamba poetry npm pnpm yarn bun apt apt-get apk yum dnf brew cargo go "
    "gem bundle mvn gradle gradlew dotnet docker podman kubectl helm systemctl service terraform "
    "aws gcloud az make opam ruff mix swift"
)
_READING_SUBCOMMANDS = _names(
    "status log logs diff show blame grep list ls ls-files ls-tree ls-remote rev-parse rev-list "
    "describe cat-file reflog shortlog freeze info search view ps images inspect get version help "
    "policy outdated top plan env fsck for-each-ref merge-base is-active"
)
_LISTS_WHEN_BARE = _names("branch tag remote config")
_RUNNING_SUBCOMMANDS = _names("run exec start x")
_CHECKING_SUBCOMMANDS = _names("test tests check lint vet clippy verify")
_INTERPRETERS = _names(
    "python pypy node deno ruby perl php Rscript julia lua java bash sh zsh source ."
)
_SQL_CLIENTS = _names("sqlite3 psql mysql mariadb duckdb")
# Their first operand is a pattern, a script or a mode, and the files follow it.
_SCRIPT_FIRST = _names("grep egrep fgrep zgrep rg ag ack sed awk gawk jq yq perl chmod chown chgrp")
_COPIES = _names("cp mv ln install rsync scp")
_TAKES_A_VALUE = {
    "grep": _names("-A -B -C -m --include --exclude"),
    "rg": _names("-A -B -C -m -g -t --glob --type"),
    "head": _names("-n -c"),
    "tail": _names("-n -c"),
    "git": _names("-C -c -m -n"),
    "make": _names("-C -f -j"),
    "pytest": _names("-k -m -n -p -c -W"),
    "awk": _names("-F -v"),
    "mkdir": _names("-m"),
    "kubectl": _names("-n -o"),
}
_VERSIONED = re.compile(r"^(python|pypy|pip)[\d.]*$")
_TEST_SCRIPT = re.compile(r"(?:^|[_./-])(?:run_?)?tests?(?:[_.-]|$)", re.I)
_PATCHED = re.compile(r"^(?:\*\*\* (?:Add|Update|Delete) File: |\+\+\+ (?:b/)?)(\S+)", re.M)
_BODY_FLAGS = _names("-d --data --data-raw --data-binary --data-urlencode --json -F --form")


@lru_cache(maxsize=4096)
def program_name(word: str) -> str:
    """A program without its folder or its version."""
    return _VERSIONED.sub(r"\1", posixpath.basename(word)) or word


def is_program(word: str) -> bool:
    """Whether a word names a common program, and so shows that a text is a command line."""
    families = (_READS, _CHECKS, _COMPILERS, _WITH_SUBCOMMANDS, _INTERPRETERS, *_WRITES.values())
    return word == "cd" or any(program_name(word) in names for names in families)


def patched_files(patch: str) -> tuple[str, ...]:
    """The files that a unified diff, or a patch in OpenAI's format, changes."""
    return tuple(dict.fromkeys(f for f in _PATCHED.findall(patch) if f != "/dev/null"))


def program_operation(command: Command) -> Operation:
    """What a command does, apart from any redirection of its output."""
    name, given = program_name(command.words[0]), command.words[1:]
    if given in (["--version"], ["--help"], ["-V"], ["-version"]):
        return _made(name, "read")
    if name in _NEUTRAL:
        return Operation(name, "neutral", via="shell", waits=name in ("sleep", "wait"))
    operands = _operands(name, given)
    first = operands[0] if operands else None
    if name in _CHECKS:
        return Operation(name, "read", "read", first, "shell", checks=True)
    if files := _edited_in_place(name, given, operands):
        return _made(name, "write", "update", files[0], files)
    if name == "find" and "-delete" in given:
        return _made(name, "write", "delete", first)
    if name in _READS:
        return _made(name, "read", "read", next(iter(_files(name, given, operands)), None))
    if action := next((action for action, names in _WRITES.items() if name in names), None):
        return _file_write(name, action, command, _files(name, given, operands))
    if name == "git" and first == "apply" and "--check" not in given:
        files = patched_files(command.stdin)
        return _made(
            "git apply", "write", "update", next(iter((*files, *operands[1:])), None), files
        )
    if name == "git" and first in ("checkout", "restore") and "--staged" not in given:
        # A branch's name has no suffix, though a tag's may end in figures.
        files = tuple(word for word in operands[1:] if posixpath.splitext(word)[1][1:].isalpha())
        return _made(f"git {first}", "write", "update", next(iter(operands[1:]), None), files)
    if name in _WITH_SUBCOMMANDS:
        return _subcommand(name, given, operands)
    if name in ("curl", "wget"):
        return _request(name, given)
    if name == "tar":
        lists = bool(given) and "t" in given[0] and not given[0].startswith("--")
        return _made(name, "read" if lists else "write", None if lists else "create")
    if name in _COMPILERS:
        output = _value_of(given, ("-o",))
        return _made(name, "write", "create", output or first, (output,) if output else ())
    if name in _SQL_CLIENTS:
        text = next((word for word in given if " " in word and opens_as_sql(word)), command.stdin)
        if opens_as_sql(text) and (operation := sql_operation(text)):
            return operation
    return _unfamiliar(name, command, first)


def _made(
    name: str,
    effect: Effect,
    action: str | None = None,
    target: str | None = None,
    changed: tuple[str, ...] = (),
) -> Operation:
    return Operation(name, effect, action, target, "shell", changed, runs=effect == "unknown")


def _operands(name: str, given: list[str]) -> list[str]:
    if (valued := _TAKES_A_VALUE.get(name)) is None:
        return [word for word in given if word and word[0] != "-"]
    pairs = zip(["", *given], given, strict=False)
    return [word for before, word in pairs if word[:1] not in ("-", "") and before not in valued]


def _files(name: str, given: list[str], operands: list[str]) -> list[str]:
    if name in _SCRIPT_FIRST:
        return operands[max(1, given.count("-e")) :]
    return operands


def _value_of(given: list[str], flags: tuple[str, ...] | frozenset[str]) -> str | None:
    return next((word for flag, word in pairwise(given) if flag in flags), None)


def _edited_in_place(name: str, given: list[str], operands: list[str]) -> tuple[str, ...]:
    if name not in ("sed", "perl"):
        return ()
    in_place = any(re.match(r"-[nEerpl0]*i|--in-place", word) for word in given)
    return tuple(_files(name, given, operands) or ["-"]) if in_place else ()


def _file_write(name: str, action: str, command: Command, files: list[str]) -> Operation:
    if "patch" in name:
        files = [*patched_files("\n".join([*files, command.stdin]))] or files[:1]
    elif name == "dd":
        files = [word[3:] for word in files if word.startswith("of=")]
    elif name in _COPIES:
        files = files[-1:]
    changed = () if "kill" in name else tuple(files)
    return _made(name, "write", action, files[0] if files else None, changed)


def _subcommand(program: str, given: list[str], operands: list[str]) -> Operation:
    words = [word for word in operands[:3] if re.fullmatch(r"[a-z][\w:-]{0,24}", word)]
    if not words or words[0] != operands[0]:
        return _made(program, "unknown")
    verb, rest = words[0], operands[1:]
    if program in ("gh", "aws", "gcloud", "az", "service") and words[1:]:
        verb, rest = words[1], operands[2:]  # These name the thing first.
    name, target = (
        " ".join([program, *operands[: len(operands) - len(rest)]]),
        next(iter(rest), None),
    )
    script = target if verb == "run" and target else verb
    if script.partition(":")[0] in _CHECKING_SUBCOMMANDS:
        return Operation(name, "read", "read", target, "shell", checks=True)
    lists = verb in _LISTS_WHEN_BARE and (not rest or "--list" in given or "--get" in given)
    action = action_of(verb)
    if verb in _READING_SUBCOMMANDS or lists or target in ("list", "show") or action == "read":
        return _made(name, "write" if verb == "fetch" else "read", "read", target)
    if program == "make" or verb in _RUNNING_SUBCOMMANDS:
        return _made(name, "unknown", None, target)
    if action is None and program != "git":
        return _made(name, "unknown", None, target)
    return _made(name, "write", action if action != "compute" else None, target)


def _request(program: str, given: list[str]) -> Operation:
    url = next((w for w in given if re.match(r"\w+://|localhost\b|[\w.-]+:\d+(?:/|$)", w)), None)
    output = _value_of(given, ("-o", "--output") if program == "curl" else ("-O",))
    if program == "wget" and output is None and not any(w.endswith("O-") for w in given):
        output = posixpath.basename(url or "") or "index.html"
    if output not in (None, "-", "/dev/null"):
        return _made(program, "write", "create", output, (output or "",))
    body = _value_of(given, _BODY_FLAGS)
    joined = next((word[2:] for word in given if word.startswith("-X") and word[2:]), None)
    method = (joined or _value_of(given, ("-X", "--request")) or "").upper()
    method = method if method in METHODS else "POST" if body and "-G" not in given else "GET"
    return http_operation(method, url, body or "") if url else _made(program, "unknown")


def _unfamiliar(name: str, command: Command, first: str | None) -> Operation:
    """A script may do anything. Only a harness's own command is judged by its verb."""
    interpreted = name in _INTERPRETERS
    inline = interpreted and not {"-c", "-e", "-"}.isdisjoint(command.words[1:3])
    target = None if inline else first
    script = (target or "") if interpreted else command.words[0]
    tests = _TEST_SCRIPT.search(posixpath.basename(script)) or command.words[2:3] == ["test"]
    if tests:
        return Operation(name, "unknown", None, target, "shell", checks=True, runs=True)
    if not interpreted and re.fullmatch(r"[a-z_]+", command.words[0]):
        verb = first if name.endswith("editor") and first else name
        action = action_of(verb)
        if action in ("read", "create", "update", "delete"):
            file = next(iter(command.words[2:]), None) if verb != name else first
            changed = (file,) if file and action != "read" and ("." in file or "/" in file) else ()
            return _made(verb, "read" if action == "read" else "write", action, file, changed)
    return _made(name, "unknown", None, target)
