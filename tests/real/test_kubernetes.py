"""The Kubernetes step of `eks teardown`, against a real kube-apiserver."""

import base64
import socket
from dataclasses import replace

import pytest
from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from support.certificates import Authority
from support.ec2 import Network
from support.eks import Cluster, inventory, owned_by
from support.kubernetes import CONFIG_MAP, GATEWAY, NAMESPACE, NODE_POOL, Kubernetes
from support.kubernetes_tokens import CLUSTER_HEADER, PREFIX
from support.sealed import REGION
from support.waiting import wait_for

FINALIZER = ["example.com/load-balancer"]


@pytest.fixture(scope="module")
def running_kubernetes(tmp_path_factory):
    with Kubernetes(tmp_path_factory.mktemp("kubernetes")) as server:
        server.create(NAMESPACE, "apps")
        yield server


@pytest.fixture
def kubernetes(running_kubernetes, proxy):
    running_kubernetes.webhook.expect("shop", proxy.endpoint)
    yield running_kubernetes
    running_kubernetes.clear()


@pytest.fixture
def cluster(emulator, aws, kubernetes):
    cluster = Cluster(emulator, Network(aws))
    cluster.change(endpoint=kubernetes.url, certificate_authority={"data": kubernetes.authority_data})
    return cluster


def warnings(report):
    return " ".join(f"{warning['code']} {warning['message']}" for warning in report.warnings())


def assert_finished_with_a_warning(report, aws, cluster):
    assert "kubernetes" in warnings(report).lower()
    assert not cluster.owned & set(inventory(aws))


def test_the_webhook_accepts_only_a_token_signed_for_this_cluster(kubernetes, proxy):
    def status(name, secret=proxy.endpoint.secret_key):
        url = f"https://sts.{REGION}.amazonaws.com/?Action=GetCallerIdentity&Version=2011-06-15"
        request = AWSRequest("GET", url, headers={CLUSTER_HEADER: name})
        SigV4QueryAuth(Credentials(proxy.endpoint.access_key, secret), "sts", REGION, expires=60).add_auth(request)
        token = PREFIX + base64.urlsafe_b64encode(request.url.encode()).decode().rstrip("=")
        return kubernetes.request("GET", CONFIG_MAP.collection(), token=token)[0]

    assert [status("shop"), status("shop-2"), status("shop", secret="another")] == [200, 401, 401]


def test_only_what_fronts_a_load_balancer_is_deleted(settle, kubernetes, cluster):
    doomed = [
        kubernetes.ingress("front"),
        kubernetes.ingress("admin", "apps"),
        kubernetes.service("edge", namespace="apps"),
    ]
    spared = [
        kubernetes.create(CONFIG_MAP, "settings"),
        kubernetes.claim("database"),
        kubernetes.service("inner", "ClusterIP"),
        kubernetes.service("debug", "NodePort"),
    ]

    result = settle.run(*cluster.teardown, "--output=json", "--verbose")

    assert [kubernetes.state(path) for path in doomed] == ["gone"] * 3
    assert [kubernetes.state(path) for path in spared] == ["present"] * 4
    assert result.report().warnings() == [], "Gateway and NodePool are not installed, which is no trouble"
    assert kubernetes.webhook.accepted and not kubernetes.webhook.refusals
    assert PREFIX not in result.stdout + result.stderr


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
def test_installed_gateways_and_node_pools_are_emptied(settle, kubernetes, cluster, version):
    gateway, pool = (replace(t, api_version=t.api_version.replace("v1", version)) for t in (GATEWAY, NODE_POOL))
    kubernetes.install(gateway)
    kubernetes.install(pool)
    doomed = [kubernetes.create(gateway, "public", "apps"), kubernetes.create(pool, "spot")]

    report = settle.report(*cluster.teardown)

    assert [kubernetes.state(path) for path in doomed] == ["gone"] * 2
    assert report.warnings() == []


def test_a_session_token_is_part_of_the_signed_token(settle, kubernetes, cluster):
    ingress, session = kubernetes.ingress("front"), "fake+session/token=="

    settle.report(*cluster.teardown, env={"AWS_SESSION_TOKEN": session})

    assert kubernetes.state(ingress) == "gone"
    assert {query["X-Amz-Security-Token"] for query in kubernetes.webhook.accepted.values()} == {session}


def test_controllers_keep_their_nodes_until_they_have_cleaned_up(settle, proxy, kubernetes, cluster):
    kubernetes.install(NODE_POOL)
    service, pool = kubernetes.service("edge", finalizers=FINALIZER), kubernetes.create(NODE_POOL, "spot")
    cluster.nodegroup()
    cluster.oidc_provider()

    run = settle.start(*cluster.teardown, "--output=json", "--verbose", "--kubernetes-timeout=5m")
    wait_for(lambda: kubernetes.state(service) == "deleting", "the Service's deletion")
    run.wait_for_stderr("shop/default/edge: deleting")
    looks = run.stderr.count("KubernetesList")
    wait_for(lambda: run.stderr.count("KubernetesList") >= looks + 10, "settle to look again")
    assert kubernetes.state(pool) == "present"
    assert proxy.calls("Delete*") == []
    kubernetes.remove_finalizers(service)

    assert run.wait().report().warnings() == []
    assert kubernetes.state(pool) == "gone"


def test_a_plan_lists_the_objects_and_deletes_none(settle, kubernetes, cluster):
    objects = [kubernetes.ingress("storefront"), kubernetes.service("edge-proxy", namespace="apps")]

    plan = settle.run(*cluster.teardown, "--dry-run").expect(0)

    assert "default/storefront" in plan.stdout and "apps/edge-proxy" in plan.stdout
    assert [kubernetes.state(path) for path in objects] == ["present"] * 2


def test_skip_kubernetes_sends_no_token(settle, kubernetes, cluster):
    ingress = kubernetes.ingress("front")

    settle.report(*cluster.teardown, "--skip-kubernetes")

    assert kubernetes.state(ingress) == "present"
    assert kubernetes.webhook.reviews == 0


def test_an_object_behind_a_kept_load_balancer_stays(settle, kubernetes, cluster):
    shared, own = kubernetes.ingress("web"), kubernetes.service("edge")
    marks = {"elbv2.k8s.aws/cluster": "shop", "ingress.k8s.aws/stack": "default/web"}
    balancer = cluster.balancer(tags=marks | {"kubernetes.io/cluster/other": "owned"})
    cluster.balancer(tags={"elbv2.k8s.aws/cluster": "other", "service.k8s.aws/stack": "default/edge"})

    report = settle.report(*cluster.teardown)

    assert report.target(balancer)["status"] == "kept"
    assert (kubernetes.state(shared), kubernetes.state(own)) == ("present", "gone")


def test_a_finalizer_that_nobody_removes(settle, aws, kubernetes, cluster):
    ingress = kubernetes.ingress("stuck", finalizers=FINALIZER)
    cluster.balancer([cluster.security_group()], cluster.target_group())

    report = settle.report(*cluster.teardown, "--kubernetes-timeout=3s")

    assert_finished_with_a_warning(report, aws, cluster)
    assert "finalizer" in report.target("shop/default/stuck")["warnings"][0]["message"]
    assert kubernetes.state(ingress) == "deleting"


def test_a_401(settle, aws, proxy, kubernetes, cluster):
    ingress = kubernetes.ingress("front")
    kubernetes.webhook.expect("another-cluster", proxy.endpoint)

    assert_finished_with_a_warning(settle.report(*cluster.teardown), aws, cluster)
    assert set(kubernetes.webhook.refusals) == {"the signature does not match"}
    assert kubernetes.state(ingress) == "present"


def test_a_403(settle, aws, proxy, kubernetes, cluster):
    ingress = kubernetes.ingress("front")
    kubernetes.webhook.expect("shop", proxy.endpoint, groups=())

    assert_finished_with_a_warning(settle.report(*cluster.teardown), aws, cluster)
    assert kubernetes.webhook.accepted
    assert kubernetes.state(ingress) == "present"


@pytest.mark.parametrize("authority", [Authority().pem, b"no certificate", b""], ids=["another", "garbage", "empty"])
def test_a_wrong_certificate_authority_gets_no_token(settle, aws, kubernetes, cluster, authority):
    cluster.change(certificate_authority={"data": base64.b64encode(authority).decode()})

    assert_finished_with_a_warning(settle.report(*cluster.teardown), aws, cluster)
    assert kubernetes.webhook.reviews == 0


def test_a_silent_endpoint(settle, aws, cluster):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        cluster.change(endpoint=f"https://127.0.0.1:{silent.getsockname()[1]}")

        assert_finished_with_a_warning(settle.report(*cluster.teardown), aws, cluster)
        silent.setblocking(False)
        silent.accept()[0].close()  # Raises unless settle dialled it.


def test_an_ingress_of_a_group_stays_if_a_target_group_of_that_group_does(settle, aws, kubernetes, cluster):
    marks = {"elbv2.k8s.aws/cluster": "shop", "ingress.k8s.aws/stack": "public"}
    cluster.balancer(target=cluster.target_group(marks | owned_by("search")), tags=marks)
    [balancer] = aws.elbv2.describe_load_balancers()["LoadBalancers"]
    grouped, alone = kubernetes.ingress("grouped"), kubernetes.ingress("alone")
    status = {"status": {"loadBalancer": {"ingress": [{"hostname": balancer["DNSName"]}]}}}
    kubernetes.request("PATCH", f"{grouped}/status", status)

    settle.report(*cluster.teardown)

    assert (kubernetes.state(grouped), kubernetes.state(alone)) == ("present", "gone")


@pytest.mark.parametrize("pool_tag", ["karpenter.sh/nodepool", "eks:kubernetes-node-pool-name"])
def test_only_the_pool_of_a_node_that_stays_is_kept(settle, kubernetes, cluster, pool_tag):
    kubernetes.install(NODE_POOL)
    shared, other = kubernetes.create(NODE_POOL, "shared"), kubernetes.create(NODE_POOL, "default")
    cluster.instance(tags=owned_by("shop") | owned_by("search") | {pool_tag: "shared"})
    cluster.instance()
    cluster.nodegroup(with_node=True)

    settle.report(*cluster.teardown, "--keep=eks:nodegroup")

    assert (kubernetes.state(shared), kubernetes.state(other)) == ("present", "gone")
