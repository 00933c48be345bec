"""A running GIMP, 2.10 or 3, with a private profile that holds the plug-in and the operations."""

import json
import os
import re
import select
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import xcf

SOURCE = Path(__file__).resolve().parents[2]
MAJOR = int(os.environ["GPUBOX_TEST_GIMP"])
# Only ends a run that hangs; nothing is measured against it.
PATIENCE = 120


class ScriptError(Exception):
    pass


def find_program(name):
    """Prefers the name with a version, since both GIMPs may be installed."""
    found = shutil.which(f"{name}-{'2.10' if MAJOR == 2 else '3'}")
    return found or shutil.which(f"{name}-3.0") or name


def make_profile(home):
    """Installs the build under `home`, and returns the environment that makes GIMP use it."""
    plug_in = Path(os.environ["GPUBOX_TEST_PLUGIN"])
    folder = home / "profile/plug-ins" / plug_in.name
    folder.mkdir(parents=True)
    (folder / plug_in.name).symlink_to(plug_in)
    (folder / "icons").symlink_to(SOURCE / "icons")
    if MAJOR == 2:
        (home / "profile/scripts").mkdir()
        shutil.copy(SOURCE / "gimp-plugin/plug-in/gpubox-defaults.scm", home / "profile/scripts")
    settings = "(check-updates no) (num-processors 3)"
    if MAJOR >= 3:
        settings += ' (show-welcome-dialog no) (config-version "99.0.0")'
    (home / "profile/gimprc").write_text(settings + "\n")
    (home / "profile/sessionrc").write_text("(single-window-mode yes)\n")

    modules = home / "data/gegl-0.4/plug-ins"
    modules.parent.mkdir(parents=True)
    if os.environ.get("GPUBOX_TEST_GEGL"):
        # The whole folder, since the module finds the library by a relative path.
        modules.symlink_to(Path(os.environ["GPUBOX_TEST_GEGL"]).parent)

    inherited = {
        k: v for k, v in os.environ.items() if not k.startswith(("GPUBOX_", "LANG", "LC_"))
    }
    return inherited | {
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home / "cache"),
        "XDG_CONFIG_HOME": str(home / "config"),
        "XDG_DATA_HOME": str(home / "data"),
        f"GIMP{MAJOR}_DIRECTORY": str(home / "profile"),
        "LANG": "C.UTF-8",
        "NO_AT_BRIDGE": "1",
        "G_MESSAGES_DEBUG": "gpubox",
    }


def batch_command(script, program="gimp-console", interpreter="plug-in-script-fu-eval"):
    command = [find_program(program), "--no-data", "--no-fonts", "--console-messages"]
    command += ["--no-interface"] if program == "gimp-console" else ["--new-instance", "-s"]
    command += [f"--batch-interpreter={interpreter}", "-b", script]
    return command + (["--quit"] if MAJOR >= 3 else ["-b", "(gimp-quit 0)"])


def literal(value):
    if isinstance(value, bool):
        return str(value).upper()
    return json.dumps(str(value) if isinstance(value, Path) else value)


def keywords(arguments):
    return " ".join(f"#:{k.replace('_', '-')} {literal(v)}" for k, v in arguments.items())


class Gimp:
    def __init__(self, folder, environment, program="gimp-console"):
        self.folder = folder
        self.environment = environment
        for name in ("requests", "replies"):
            os.mkfifo(folder / name)
        # Opened both ways, so that neither end ever waits for the other to open.
        self.requests = os.open(folder / "requests", os.O_RDWR)
        self.replies = os.open(folder / "replies", os.O_RDWR)
        self.log = folder / "log"
        self.log_start = 0
        script = f"(begin (load {literal(Path(__file__).with_name('serve.scm'))}) (serve))"
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                batch_command(script, program),
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self.requests)
        os.close(self.replies)

    def send(self, script):
        os.write(self.requests, f"(begin {script})\n".encode())

    def receive(self):
        reply = b""
        for _ in range(PATIENCE * 10):
            if select.select([self.replies], [], [], 0.1)[0]:
                reply += os.read(self.replies, 1 << 16)
            if reply.endswith(b"\n") or self.process.poll() is not None:
                break
        assert reply.endswith(b"\n"), f"GIMP gave no answer:\n{self.take_log()}"
        status, value = reply.decode()[1:-2].split(" ", 1)
        if status != "ok":
            raise ScriptError(value.replace('\\"', '"'))
        return value

    def eval(self, script):
        self.send(script)
        return self.receive()

    def number(self, script):
        """The first value that a call to GIMP returns."""
        return int(self.eval(f"(car {script})"))

    def take_log(self):
        """What GIMP and its plug-ins have printed since the last call."""
        log = self.log.read_bytes()
        start, self.log_start = self.log_start, len(log)
        return log[start:].decode(errors="replace")

    def load(self, path):
        name = literal(path)
        return self.number(f"(gimp-file-load RUN-NONINTERACTIVE {name} {name * (MAJOR == 2)})")

    def open(self, image):
        """Returns the new image's id."""
        xcf.write(self.folder / "in.xcf", image)
        return self.load(self.folder / "in.xcf")

    def save(self, image):
        """Returns what the image now holds, and leaves it in out.xcf."""
        name = literal(self.folder / "out.xcf")
        rest = f"{self.layers(image)[0]} {name} {name}" if MAJOR == 2 else name
        self.eval(f"(gimp-file-save RUN-NONINTERACTIVE {image} {rest})")
        return xcf.read(self.folder / "out.xcf")

    def items(self, script):
        vector = self.eval(f"({'cadr' if MAJOR == 2 else 'car'} {script})")
        return [int(item) for item in vector.strip("#()").split()]

    def layers(self, image):
        return self.items(f"(gimp-image-get-layers {image})")

    def base_type(self, image):
        return self.number(f"(gimp-image-{'get-' * (MAJOR >= 3)}base-type {image})")

    def is_dirty(self, image):
        return self.eval(f"(car (gimp-image-is-dirty {image}))") not in ("0", "#f")

    def assert_refuses(self, cause, name, image, drawables=None, **arguments):
        self.eval(f"(gimp-image-clean-all {image})")
        with pytest.raises(ScriptError, match=cause):
            self.procedure(name, image, drawables, **arguments)
        assert not self.is_dirty(image)

    def add_group(self, image, layers):
        group = self.number(f"(gimp-{'layer-group' if MAJOR == 2 else 'group-layer'}-new {image})")
        self.eval(f"(gimp-image-insert-layer {image} {group} 0 0)")
        for position, layer in enumerate(layers):
            self.eval(f"(gimp-image-reorder-item {image} {layer} {group} {position})")
        return group

    def rasterize(self, layer):
        """By painting, since Script-Fu cannot call 3.2's gimp-rasterizable-rasterize."""
        self.eval(f"(gimp-drawable-edit-fill {layer} FILL-WHITE)")

    def choose(self, drawables):
        """What a procedure is given when these are chosen: 2.10 takes one, and links the others."""
        if MAJOR >= 3:
            return drawables
        for drawable in drawables[1:]:
            self.eval(f"(gimp-item-set-linked {drawable} TRUE)")
        return drawables[:1]

    def defaults(self, name):
        """2.10 takes arguments by position. Their descriptions end with the defaults."""
        procedure = f'"plug-in-gpubox-{name}"'
        count = int(self.eval(f"(list-ref (gimp-procedural-db-proc-info {procedure}) 6)"))
        found = {}
        for index in range(3, count):
            described = self.eval(f"(gimp-procedural-db-proc-arg {procedure} {index})")
            default = re.search(r'\[([^[]*)\]"\)$', described)
            found[described.split('"')[1]] = default[1].replace("\\", "") if default else '""'
        return found

    def call(self, name, image, drawables, mode="RUN-NONINTERACTIVE", **arguments):
        """The script that calls a procedure."""
        items = " ".join(map(str, drawables))
        if MAJOR == 2:
            given = {key.replace("_", "-"): literal(value) for key, value in arguments.items()}
            values = self.defaults(name) | given
            # As in a script from before the last parameters existed.
            while values and next(reversed(values)) not in given:
                values.popitem()
            values = " ".join(values.values())
            return f"(plug-in-gpubox-{name} {mode} {image} {items} {values})"
        head = f"#:run-mode {mode} #:image {image} #:drawables (vector {items})"
        return f"(plug-in-gpubox-{name} {head} {keywords(arguments)})"

    def procedure(self, name, image, drawables=None, **arguments):
        drawables = self.layers(image)[:1] if drawables is None else drawables
        return self.eval(self.call(name, image, drawables, **arguments))

    def operation(self, name, image, drawables=None, how="merge", **arguments):
        (drawable,) = drawables or self.layers(image)[:1]
        head = f'{drawable} "gpubox:{name}" 0 LAYER-MODE-REPLACE 1.0'
        return self.eval(f"(gimp-drawable-{how}-new-filter {head} {keywords(arguments)})")
