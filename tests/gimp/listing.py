"""Lists what scripts and files depend on, as GIMP sees it, in the form of frozen/*.txt."""

import re
import subprocess
from pathlib import Path

import host

FROZEN = Path(__file__).with_name("frozen")


def read(name):
    return [line for line in (FROZEN / f"{name}.txt").read_text().splitlines() if line[0] != "#"]


def ask_gimp3(folder, profile):
    """The lines for the procedures and for the operations. Script-Fu cannot describe either."""
    program = host.literal(Path(__file__).with_name("describe.py"))
    script = f'import runpy; runpy.run_path({program})["write"]()'
    command = host.batch_command(script, interpreter="python-fu-eval")
    done = subprocess.run(
        command, cwd=folder, env=profile, capture_output=True, text=True, timeout=host.PATIENCE
    )
    assert done.returncode == 0, done.stderr
    return [(folder / name).read_text().splitlines() for name in ("procedures", "operations")]


def describe_gimp2_value(gimp, query):
    """GIMP 2.10 has no choices, switches or defaults; our descriptions end with them."""
    reply = gimp.eval(query).replace('\\"', "'")
    kind, name, text = re.fullmatch(r'\((\d+) "(.*?)" "(.*)"\)', reply).groups()
    kind = {"0": "int", "3": "double", "4": "string", "14": "layer"}[kind]
    default = re.search(r"\[([^[]*)\]$", text)
    choices = re.search(r"\{ ([^{]*) \} \[[^[]*\]$", text)
    if kind == "layer":
        return f"{name} layer {'None' if default[1] == '-1' else default[1]}"
    if choices and kind == "int":
        return f"{name} boolean {default[1].title()}"
    line = f"{name} {kind} {default[1] if default else repr('')}"
    return f"{line} of {choices[1]}" if choices else line


def ask_gimp2(gimp):
    found = gimp.eval(
        f'(cadr (gimp-procedural-db-query "^plug-in-gpubox-" {host.literal(".*") * 6}))'
    )
    lines = []
    for name in sorted(re.findall(r'"(.*?)"', found)):
        *_, arguments, values = gimp.eval(f'(gimp-procedural-db-proc-info "{name}")')[:-1].split()
        lines.append(name)
        for index in range(3, int(arguments)):
            query = f'(gimp-procedural-db-proc-arg "{name}" {index})'
            lines.append(f"  {describe_gimp2_value(gimp, query)}")
        for index in range(int(values)):
            query = f'(gimp-procedural-db-proc-val "{name}" {index})'
            lines.append(f"  returns {describe_gimp2_value(gimp, query)}")
    return lines
