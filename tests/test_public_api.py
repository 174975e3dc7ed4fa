"""Public names and signatures are promised for ever. ``public_api.txt`` may gain lines and options, never lose any."""

import dataclasses
import inspect
from pathlib import Path

import pytest
import typer.main

import structkern
from structkern.cli.app import app

PUBLIC = {name: getattr(structkern, name) for name in structkern.__all__}


def signature(function):
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    return str(inspect.Signature([p for p in parameters if p.name != "self"]))


def public_api():
    for name, value in PUBLIC.items():
        if dataclasses.is_dataclass(value):
            yield f"{name}: {' '.join(f.name for f in dataclasses.fields(value) if not f.name.startswith('_'))}"
        else:
            yield name + signature(value)
        for member, method in inspect.getmembers(value, inspect.isfunction) if inspect.isclass(value) else ():
            inherited = value is not structkern.Kernel and method is getattr(structkern.Kernel, member, None)
            if method.__module__.startswith("structkern") and not member.startswith("_") and not inherited:
                yield f"{name}.{member}{signature(method)}"
    for name, command in sorted(typer.main.get_command(app).commands.items()):
        yield f"structkern {name} {' '.join(sorted(flag for p in command.params for flag in p.opts))}"


def test_names_and_signatures_are_as_released():
    assert list(public_api()) == Path(__file__).with_name("public_api.txt").read_text("utf-8").splitlines()


@pytest.mark.parametrize("name", [name for name, value in PUBLIC.items() if hasattr(value, "get_params")])
def test_only_the_first_parameter_of_a_constructor_is_positional(name):
    later = list(inspect.signature(PUBLIC[name]).parameters.values())[1:]
    assert all(parameter.kind is parameter.KEYWORD_ONLY for parameter in later)
