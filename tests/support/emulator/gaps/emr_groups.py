"""EMR makes the security groups of a cluster in a subnet, or adds its rules to those that it is given."""

from moto.ec2.models import ec2_backends
from moto.emr.models import ElasticMapReduceBackend
from moto.emr.utils import EmrSecurityGroupManager

from support.emulator.hooks import Setting, patch

MAKES_GROUPS = Setting("emr_makes_groups", False)
ROLES = ("emr_managed_master_security_group", "emr_managed_slave_security_group", "service_access_security_group")


@patch(ElasticMapReduceBackend)
def _manage_security_groups(original, backend, **attributes):
    if not MAKES_GROUPS.value:
        return original(backend, **attributes)
    ec2 = ec2_backends[backend.account_id][backend.region_name]
    manager = EmrSecurityGroupManager(ec2, ec2.get_subnet(attributes["ec2_subnet_id"]).vpc_id)
    return [group.id for group in manager.manage_security_groups(*(attributes[role] for role in ROLES))]
