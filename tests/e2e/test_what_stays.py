"""What a run leaves is in each form of its report, with a command that works as it is printed."""

import shlex
import signal

import pytest

from support import faults
from support.bill import Zone, host_of
from support.bill_fixtures import *  # noqa: F403
from support.bill_fixtures import SHOP, billing, tear_down
from support.states import FROM_STDIN, eks_resource, resource, state


def test_a_dangling_record_is_in_the_text_and_the_markdown(settle, aws, shop):
    zone = Zone(aws)
    zone.alias("app", host_of(aws, shop.balancer([shop.group], shop.target_group())))
    zone.record("www", "CNAME", "app.example.com")

    text = settle.run(*SHOP, f"--delete-dns={zone.id}", "--dry-run", "--report=plan.json").expect(0).stdout
    page = settle.run("show", "plan.json", "--output=markdown").expect(0).stdout

    assert ("www.example.com" in text, "www.example.com" in page) == (True, True)


def test_markdown_has_the_whole_way_out_of_terraform(settle, aws, shop):
    release = resource("helm_release", "web") | {"provider": 'provider["registry.terraform.io/hashicorp/helm"]'}
    content = state(eks_resource(aws, "shop"), release)

    page = settle.run(*SHOP, *FROM_STDIN, "--dry-run", "--output=markdown", stdin=content).expect(0).stdout

    assert ("helm_release.web" in page, page.splitlines()[-1]) == (True, "- `terraform destroy`")


def test_the_commands_in_remains_act_as_the_run_did(settle, proxy, network, shop, stacks):
    settle.write_aws_file("credentials", "[my lab]\naws_access_key_id=testing\naws_secret_access_key=testing\n")
    settle.report(*network.launch("build"))
    proxy.inject(faults.DENY, "TerminateInstances")

    launch = settle.report("ec2", "teardown", "build", "--profile=my lab", "--grace=0", code=4)
    cluster = settle.report(*SHOP, "--profile=my lab", "--dry-run")

    hints = [each["hint"] for each in launch["remains"] + cluster["remains"]]
    assert {"settle ec2", "settle eks"} <= {hint[:10] for hint in hints}
    assert [hint for hint in hints if "--profile 'my lab'" not in hint] == []
    proxy.heal()
    settle.run(*shlex.split(hints[0])[1:], "--grace=0").expect(0)


@pytest.mark.parametrize("verb", ["stop", "delete"])
def test_an_application_that_still_runs_is_in_remains(settle, applications, verb):
    application = applications.create(busy=True)

    report = settle.report("emr-serverless", verb, application, "--drain", "--timeout=0", code=3)

    assert billing(report) == {application: "hourly"}


def test_a_quiet_run_that_does_not_finish_says_what_bills(settle, clusters):
    cluster = clusters.create(protected=True)

    assert f"{cluster}, by the hour" in settle.run("emr", "terminate", cluster, "--quiet").expect(1).stdout


def test_kept_balancers_and_instances_are_in_remains(settle, shop):
    foreign_target = shop.target_group(tags={"team": "web"}, protocol="TCP")
    kept = [shop.balancer([], foreign_target, kind="network"), shop.classic_balancer([]), shop.instance()]

    for mode in (["--dry-run"], []):
        report = tear_down(settle, "--keep=ec2:instance,elb:load-balancer", *mode)

        assert billing(report) == dict.fromkeys(kept, "hourly")


def test_a_cluster_whose_search_is_denied_is_in_remains(settle, proxy, shop):
    proxy.inject(faults.DENY, "DescribeVolumes")

    report = tear_down(settle, code=4)

    assert (report.target("shop")["state"], billing(report)) == ("ACTIVE", {"shop": "hourly"})


@pytest.mark.parametrize("ending", ["signal", "deadline"])
def test_a_teardown_that_is_cut_short_lists_its_gateway(settle, proxy, shop, gateways, ending):
    held = proxy.inject(faults.HOLD, "DeleteCluster")
    run = settle.start(*SHOP, "--yes", "--output=json", *["--timeout=5s"] * (ending == "deadline"))
    held.wait_held()

    report = run.stop(signal.SIGINT).report(130) if ending == "signal" else run.wait().report(3)

    assert billing(report) == dict.fromkeys(["shop", gateways.nat, gateways.address], "hourly")
