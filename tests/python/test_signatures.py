"""The public surface: it matches the command line, and editors, type checkers and pickle see it as it is."""

import inspect
import pickle
import re
import subprocess
import sys
from dataclasses import fields
from json import loads

import pytest

import settle_aws
from settle_aws import aio
from settle_aws._blocking import description
from settle_aws._flags import TAKES_LIST
from support.sealed import ROOT, built_program

# The package reads the output itself, so it chooses the format.
FLAGS_WITHOUT_ARGUMENT = {"help", "output", "color"}
ARGUMENTS_WITHOUT_FLAG = {"env", "on_event", "data", "session"}
# `s3 sync` takes every flag of `s3 put`, but its help leaves out those that it has no use for.
HIDDEN_FLAGS = {"s3_sync": ["recursive", "exec"]}
COMMANDS = sorted({*aio.__all__} - {"ec2_launched", "show"})


def printed_by(*arguments):
    return subprocess.run([built_program("SETTLE_BIN"), *arguments], capture_output=True, text=True, check=True).stdout


def subcommands(*parents):
    section = re.search(r"^Commands:\n(.*?)\n\n", printed_by(*parents, "--help"), re.M | re.S)
    return re.findall(r"^  (\S+)", section[1], re.M) if section else []


def test_the_arguments_that_are_typed_to_take_several_values_do():
    parameters = [
        parameter for name in aio.__all__ for parameter in inspect.signature(getattr(aio, name)).parameters.values()
    ]
    keywords = [parameter for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]

    assert {keyword.name for keyword in keywords if "Iterable" in str(keyword.annotation)} == TAKES_LIST


def test_each_aws_command_has_a_function():
    listed = {f"{service}_{verb}" for service in subcommands() for verb in subcommands(service)}
    commands = {command.replace("-", "_") for command in listed}

    assert sorted(commands) == COMMANDS
    assert set(aio.__all__) == {name for name in settle_aws.__all__ if name.islower()}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_flag_is_a_documented_keyword_argument(name):
    service, _, verb = name.rpartition("_")
    options = printed_by(service.replace("_", "-"), verb, "--help").split("Examples:")[0]
    flags = re.findall(r"^ {2,6}(?:-\w, )?--([a-z][a-z0-9-]*)", options, re.M) + HIDDEN_FLAGS.get(name, [])
    function = getattr(settle_aws, name)
    parameters = inspect.signature(function).parameters.values()
    keywords = {parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY}

    assert {flag.replace("-", "_") for flag in flags} - FLAGS_WITHOUT_ARGUMENT == keywords - ARGUMENTS_WITHOUT_FLAG
    assert all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters)
    assert re.findall(r"^    (\w+): \S", inspect.getdoc(function), re.M) == [parameter.name for parameter in parameters]


@pytest.mark.parametrize("name", COMMANDS)
def test_both_forms_show_the_same_signature_and_can_be_pickled(name):
    blocking, awaitable = getattr(settle_aws, name), getattr(aio, name)

    assert inspect.signature(awaitable) == inspect.signature(blocking)
    assert inspect.signature(blocking).return_annotation is settle_aws.Report
    assert awaitable.__doc__ == blocking.__doc__
    assert inspect.iscoroutinefunction(awaitable)
    assert not inspect.iscoroutinefunction(blocking)
    assert pickle.loads(pickle.dumps([blocking, awaitable])) == [blocking, awaitable]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_function_passes_on_its_operands_and_no_flag_that_was_not_given(name):
    function = getattr(settle_aws, name)
    parameters = inspect.signature(function).parameters.values()
    operands = [parameter.name for parameter in parameters if parameter.kind is not parameter.KEYWORD_ONLY]

    invocation = description(function)(*([each] if each == "command" else each for each in operands))

    assert [word for word in invocation.operands if word != "--"] == operands
    assert invocation.options[2:] == ["--color=never", "--output=json"]


def test_a_block_takes_the_arguments_of_a_launch():
    launch = inspect.signature(settle_aws.ec2_launch).parameters

    for function in (settle_aws.ec2_launched, aio.ec2_launched):
        assert inspect.signature(function).parameters == launch
        assert function.__doc__.endswith(settle_aws.ec2_launch.__doc__.partition("Args:")[2])
        assert pickle.loads(pickle.dumps(function)) is function


def test_an_argument_has_one_type_and_default_in_the_functions_that_repeat_it():
    for model, function in [(settle_aws.ec2_launch, settle_aws.ec2_run), (settle_aws.s3_put, settle_aws.s3_sync)]:
        parameters = inspect.signature(function).parameters
        assert all(parameters[name] == each for name, each in inspect.signature(model).parameters.items())


def test_evidence_has_each_key_of_the_schema():
    shapes = loads(printed_by("schema"))["$defs"]
    kinds = [shapes.get(kind.get("$ref", "").rpartition("/")[2], kind) for kind in shapes["Evidence"]["anyOf"]]

    assert set(settle_aws.Evidence.__annotations__) == {key for kind in kinds for key in kind.get("properties", ())}


def test_the_report_classes_have_each_field_of_the_schema():
    shapes = loads(printed_by("schema"))["$defs"]
    classes = {
        "Report": settle_aws.Report,
        "Target": settle_aws.Target,
        "Error": settle_aws.ErrorInfo,
        "Warning": settle_aws.WarningInfo,
    }

    for name, shape in classes.items():
        assert {field.name for field in fields(shape)} == set(shapes[name]["properties"])
    remnant = shapes[shapes["Report"]["properties"]["remains"]["items"]["$ref"].rpartition("/")[2]]
    assert {field.name for field in fields(settle_aws.Remnant)} == set(remnant["properties"])


def test_a_type_checker_sees_the_arguments_and_the_result_and_accepts_the_manual(tmp_path):
    # Under --strict, an ignore comment that hides no error is itself an error.
    (tmp_path / "caller.py").write_text("""
from pathlib import Path
import settle_aws
from settle_aws import aio

async def call() -> str:
    settle_aws.emr_terminate(["j-1"], dry_rn=True)  # type: ignore[call-arg]
    await aio.ec2_launch(image="ami-1", subnets="subnet-1")  # type: ignore[call-arg]
    await aio.s3_put("s3://bucket/key", data="text")  # type: ignore[arg-type]
    settle_aws.s3_sync("site", "s3://bucket/", delete="yes")  # type: ignore[arg-type]
    await aio.emr_serverless_delete("00a", include_busy=True)  # type: ignore[call-arg]
    with Path("file").open("rb") as file:
        settle_aws.s3_put("s3://bucket/key", data=file).state  # type: ignore[attr-defined]
    with settle_aws.ec2_launched("name", image="ami-1", wait_for="ssm") as launch:
        launch.targets[0].evidence["size"].upper()  # type: ignore[attr-defined]
    async with aio.ec2_launched("name", imag="ami-1") as launch:  # type: ignore[call-arg]
        launch.targets[0].evidence["privat_ip"]  # type: ignore[typeddict-item]
    try:
        (await aio.show(await aio.ec2_run("name", ["true"]), output="markdown")).upper()
    except settle_aws.Failed as error:
        return error.code + error.report.status
    return (await aio.s3_put([Path("a")], "s3://bucket/", tag={"k": "v"}, timeout=5)).targets[0].id
""")
    examples = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.M | re.S)
    assert examples
    for number, example in enumerate(examples):
        (tmp_path / f"example_{number}.py").write_text(example)
    command = [sys.executable, "-m", "mypy", "--strict", "--no-site-packages", "."]

    checked = subprocess.run(
        command, cwd=tmp_path, env={"MYPYPATH": str(ROOT / "python")}, capture_output=True, text=True
    )

    assert checked.returncode == 0, checked.stdout
