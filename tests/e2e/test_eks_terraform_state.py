"""`eks teardown --terraform-state`: which commands it prints, and which files it refuses."""

import json
import subprocess

import pytest

from support.eks import Cluster
from support.sealed import ACCOUNT, bare_environment

SECRET = "password-that-must-never-be-printed"
SHOP = "module.eks.aws_eks_cluster.this"
SEARCH = "aws_eks_cluster.search"


def resource(address, *dependencies, module=None, mode="managed", **attributes):
    type, name = address.split(".")
    provider = f'provider["registry.terraform.io/hashicorp/{type.partition("_")[0]}"]'
    instance = {"attributes": {"id": name, "password": SECRET, **attributes}, "dependencies": dependencies}
    found = {"mode": mode, "type": type, "name": name, "provider": provider, "instances": [instance]}
    return found | ({"module": module} if module else {})


def cluster_resource(address, name, region="us-east-1", **more):
    return resource(address, name=name, arn=f"arn:aws:eks:{region}:{ACCOUNT}:cluster/{name}", **more)


def state(*resources):
    clusters = [
        cluster_resource("aws_eks_cluster.this", "shop", module="module.eks"),
        cluster_resource(SEARCH, "search"),
    ]
    outputs = {"password": {"value": SECRET, "type": "string", "sensitive": True}}
    return json.dumps(
        {"version": 4, "serial": 7, "lineage": "1", "outputs": outputs, "resources": [*clusters, *resources]}, indent=2
    )


@pytest.fixture
def plan(settle, emulator, network):
    """Gives a state to a dry run, and checks that nothing secret comes out."""
    cluster = Cluster(emulator, network)

    def run(content, *flags):
        content = content.encode() if isinstance(content, str) else content
        flags = ("--dry-run", "--skip-kubernetes", "--verbose", "--terraform-state", "-", *flags)
        result = settle.run(*cluster.teardown, *flags, stdin=content).expect(0)
        assert SECRET not in result.stdout + result.stderr
        return result

    return run


def removed_by(commands, folder):
    """The addresses that a shell hands to `terraform state rm` when the commands are pasted into it."""
    stub = folder / "bin/terraform"
    stub.parent.mkdir(exist_ok=True)
    stub.write_text('#!/bin/sh\n[ "$1 $2" = "state rm" ] || exit 9\nshift 2\nprintf "%s\\0" "$@"\n')
    stub.chmod(0o755)
    env = bare_environment(folder)
    env["PATH"] = f"{stub.parent}:{env['PATH']}"
    script = "\n".join(commands)
    done = subprocess.run(["sh", "-e"], input=script, env=env, cwd=folder, text=True, capture_output=True, check=True)
    return sorted(done.stdout.split("\0")[:-1])


def test_only_what_lives_in_this_cluster_and_no_other_is_removed(plan, tmp_path):
    content = state(
        resource("kubernetes_secret_v1.database", SHOP),
        resource("helm_release.ingress", SHOP, "aws_vpc.main", module="module.addons"),
        resource("kubectl_manifest.pool", SHOP),
        resource("kubernetes_config_map.other", SEARCH),
        resource("kubernetes_config_map.both", SHOP, SEARCH),
        resource("kubernetes_config_map.unlinked"),
        resource("aws_iam_role.pods", SHOP),
        cluster_resource("aws_eks_cluster.twin", "shop", region="eu-west-1"),
        resource("kubernetes_config_map.twin", "aws_eks_cluster.twin"),
        cluster_resource("aws_eks_cluster.lookup", "shop", mode="data"),
        resource("kubernetes_config_map.looked_up", "data.aws_eks_cluster.lookup"),
    )

    report, text = plan(content, "--output=json").report(), plan(content).stdout

    assert removed_by(report["terraform_commands"], tmp_path) == [
        "kubectl_manifest.pool",
        "kubernetes_config_map.looked_up",
        "kubernetes_secret_v1.database",
        "module.addons.helm_release.ingress",
    ]
    doubtful = " ".join(report["terraform_doubtful"])
    assert "kubernetes_config_map.both" in doubtful and "kubernetes_config_map.unlinked" in doubtful
    assert "kubernetes_config_map.both" in text
    *_, forget, destroy = text.splitlines()
    assert removed_by([forget], tmp_path) == removed_by(report["terraform_commands"], tmp_path)
    assert destroy.strip() == "terraform destroy"


def test_a_dependency_on_one_of_several_instances_is_doubtful(plan):
    fleet = [cluster_resource("aws_eks_cluster.each", name, module=f'module.fleet["{name}"]') for name in ("shop", "b")]
    inside = resource("helm_release.agent", "module.fleet.aws_eks_cluster.each")

    report = plan(state(*fleet, inside), "--output=json").report()

    assert report["terraform_commands"] == []
    assert "helm_release.agent" in " ".join(report["terraform_doubtful"])


def test_a_token_names_no_region_so_a_namesake_makes_it_doubtful(plan):
    content = state(
        cluster_resource("aws_eks_cluster.twin", "shop", region="eu-west-1"),
        resource("aws_eks_cluster_auth.token", mode="data", name="shop"),
        resource("helm_release.agent", "data.aws_eks_cluster_auth.token"),
    )

    report = plan(content, "--output=json").report()

    assert (report["terraform_commands"], report["terraform_doubtful"]) == ([], ["helm_release.agent"])


def test_commands_are_safe_to_paste_whatever_the_names_hold(plan, tmp_path):
    keys = ["it's", "$(touch made)", "`touch made`", "'; touch made; '", 'a "b" \\ c', "* ? ~ $HOME !1 #", "é 日本"]
    modules = [f"module.apps[{json.dumps(key, ensure_ascii=False)}]" for key in keys]
    content = state(*(resource("helm_release.app", SHOP, module=module) for module in modules))

    from_json = plan(content, "--output=json").report()["terraform_commands"]
    from_text = [line for line in plan(content).stdout.splitlines() if line.strip().startswith("terraform state rm")]

    for commands in (from_json, from_text):
        assert removed_by(commands, tmp_path) == sorted(f"{module}.helm_release.app" for module in modules)
    assert not (tmp_path / "made").exists()


def test_a_name_cannot_become_a_flag_or_a_terminal_escape(plan, tmp_path):
    modules = ["-state=other.tfstate", 'module.a["\x1b[2J\x15touch made\n"]']
    content = state(*(resource("helm_release.app", SHOP, module=module) for module in modules))

    commands = plan(content, "--output=json").report()["terraform_commands"]

    assert all(command.isprintable() for command in commands)
    assert not any(address.startswith("-") for address in removed_by(commands, tmp_path))
    assert not {"\x1b", "\x15"} & set(plan(content).stdout)


def test_files_that_powershell_saved_are_read(plan, tmp_path):
    content = state(resource("helm_release.app", SHOP, module='module.apps["é"]')).replace("\n", "\r\n")

    for encoding in ("utf-16", "utf-8-sig"):
        commands = plan(content.encode(encoding), "--output=json").report()["terraform_commands"]
        assert removed_by(commands, tmp_path) == ['module.apps["é"].helm_release.app']


def test_a_bad_file_ends_the_run_before_any_call(settle, proxy, tmp_path):
    whole = state(resource("helm_release.app", SHOP))
    causes = {
        "": "empty",
        whole[: len(whole) // 2]: "line",
        f"Error: no credentials {SECRET}": "state",
        json.dumps({"format_version": "1.2", "planned_values": {"root_module": {}}}): "is a plan",
        json.dumps({"serial": 7, "encrypted_data": SECRET, "encryption_version": "v0"}): "encrypted",
        json.dumps({"version": 3, "modules": []}): "version",
        json.dumps({"version": 4, "resources": SECRET}): "state",
        json.dumps({"version": SECRET, "resources": []}): "state",
        json.dumps({"version": 4, "resources": [resource("helm_release.app") | {"instances": [SECRET]}]}): "state",
        "[" * 100_000: "state",
        "PK\x03\x04\x14\x00\x00": "not valid JSON",
    }
    file = tmp_path / "bad.json"

    def refusal():
        result = settle.run("eks", "teardown", "shop", "--yes", "--terraform-state", file.name).expect(2)
        assert file.name in result.stderr and SECRET not in result.stdout + result.stderr
        return result.stderr

    assert "cannot be read" in refusal()
    for content, cause in causes.items():
        file.write_text(content)
        assert cause in refusal()
    with file.open("wb") as sparse:
        sparse.truncate(2**30)
    assert "MiB" in refusal()
    assert proxy.calls() == []
