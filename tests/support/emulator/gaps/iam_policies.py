"""IAM: a role can have an AWS-managed policy, without the seconds that moto takes to load them all."""

from moto.iam.models import AWSManagedPolicy, IAMBackend

from support.emulator.hooks import patch


@patch(IAMBackend)
def attach_role_policy(original, backend, policy_arn, role_name):
    _, is_managed, path_and_name = policy_arn.partition(":iam::aws:policy")
    if is_managed and policy_arn not in backend.managed_policies:
        path, name = path_and_name.rsplit("/", 1)
        backend.managed_policies[policy_arn] = AWSManagedPolicy(
            name, backend.account_id, backend.region_name, document="{}", path=f"{path}/"
        )
    original(backend, policy_arn, role_name)
