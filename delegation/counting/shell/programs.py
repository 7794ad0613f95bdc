"""What each known program does with its arguments. Tables only."""

from delegation.counting import run_flags


class OptionSpec:
    """How a program spells its options, each given as a space-separated list."""

    __slots__ = ("attached", "program", "valued")

    def __init__(self, valued: str = "", program: str = "", attached: str = "") -> None:
        # Options whose value is the program's text.
        self.program = frozenset(program.split())
        self.valued = frozenset(valued.split()) | self.program
        # Options that take the rest of their word as a value, and never the next word.
        self.attached = frozenset(attached.split())


_PYTHON = OptionSpec("-m -W -X --check-hash-based-pycs", "-c")
_NODE = OptionSpec(
    "-r --require --import --loader --experimental-loader --input-type -C --conditions "
    "--env-file --preload --cwd --tsconfig -P --project -O --compiler-options",
    "-e --eval -p --print -pe",
)
_DASH_E = OptionSpec("-l", "-e")

INTERPRETERS = {
    **dict.fromkeys(("python", "pythonw", "pypy", "ipython", "py"), _PYTHON),
    **dict.fromkeys(("node", "nodejs", "bun", "tsx", "ts-node"), _NODE),
    **dict.fromkeys(("lua", "luajit", "osascript", "rscript", "groovy", "swift"), _DASH_E),
    "deno": OptionSpec("--ext -c --config --import-map"),
    "ruby": OptionSpec("-I -r -C -E", "-e", "-i -F -x -K -W"),
    "perl": OptionSpec("-I", "-e -E", "-i -M -m -F -x -C -d -D -V"),
    "php": OptionSpec("-d -c -f -S -t", "-r -R -B -E"),
    "r": OptionSpec("-f --file", "-e"),
    "julia": OptionSpec("-t --threads -L --load", "-e --eval -E --print"),
    "elixir": OptionSpec("-r -S", "-e --eval"),
}
SED = OptionSpec("-f --file -l --line-length", "-e --expression", "-i -I")
SHELL = OptionSpec("-o -O +o +O --rcfile --init-file")
NESTED_SHELLS = frozenset(("bash", "sh", "zsh", "dash", "ksh", "ash"))
PATCH_TOOLS = frozenset(("apply_patch", "applypatch"))
RUN_AS_PATCH = "--codex-run-as-apply-patch"
COPY = OptionSpec("-m --mode -o --owner -g --group -S --suffix")
# Any other unknown program that is given an interpreter is taken to run it.
TAKE_NAMES = frozenset(
    ("grep", "egrep", "rg", "ag", "ack", "pgrep", "pkill", "killall", "ps", "lsof", "which", "man")
) | {"git", "gh", "ls", "wc", "head", "tail", "diff", "awk", "jq", "sed", "type", "curl", "npm"}
GIT = OptionSpec("-C -c --git-dir --work-tree")
SSH = OptionSpec("-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w")

_UV = (
    "--with -w --with-editable --with-requirements --python -p --project --directory --package "
    "--extra --group --only-group --no-group --env-file --index --index-url --from --spec"
)
_NPX = "-p --package -w --workspace --filter -F -C --dir --prefix --cwd"
_CONTAINER = (
    "-e --env --env-file -u --user -w --workdir -v --volume -p --publish --name --network "
    "--platform --mount --entrypoint -f --file -m --memory --cpus"
)
_CONDA = "-n --name -p --prefix --cwd"

# Wrapper: its options that take a value, and how many operands come before the command.
WRAPPERS = {
    name: (OptionSpec(valued), operands)
    for names, valued, operands in (
        ("command,builtin,nohup,setsid,unbuffer,chronic,busybox,noglob,winpty", "", 0),
        ("rtk,rtk proxy", "", 0),
        ("wsl", "-d --distribution -u --user --cd", 0),
        ("bundle exec,pipenv run,pdm run,hatch run,rye run,pixi run,pyenv exec,asdf exec", "", 0),
        ("exec", "-a", 0),
        ("env", "-u --unset -C --chdir", 0),
        ("sudo,doas", "-u --user -g --group -h -p -C -D -R -T -U -r -t", 0),
        ("time", "-f --format -o --output", 0),
        ("nice,ionice", "-n --adjustment -c", 0),
        ("stdbuf", "-i -o -e", 0),
        ("caffeinate", "-t -w", 0),
        ("timeout,gtimeout", "-s --signal -k --kill-after", 1),
        ("flock", "-w --timeout -E", 1),
        ("taskset,chroot,direnv exec", "", 1),
        ("xargs", "-I -n -P -L -s -d -E -a -J --max-args --max-procs --delimiter", 0),
        ("uv run,uvx,uv tool run,pipx run", _UV, 0),
        ("poetry run", "-C --directory -P --project", 0),
        ("conda run,mamba run,micromamba run", _CONDA, 0),
        ("npx,bunx,pnpx,bun x,npm exec,pnpm exec,pnpm dlx,pnpm,yarn exec,yarn dlx,yarn", _NPX, 0),
        ("docker exec,docker run,podman exec,podman run", _CONTAINER, 1),
        ("docker compose exec,docker compose run,docker-compose exec", _CONTAINER, 1),
        ("delegation run", " ".join(run_flags.TAKE_A_VALUE), 0),
    )
    for name in names.split(",")
}
# Wrappers whose command always follows `--`.
DASHED_WRAPPERS = frozenset(("kubectl", "mise", "dotenv", "op", "doppler"))
