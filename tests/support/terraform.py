"""The real Terraform, with the providers that were installed beside it and the proxy as AWS."""

import os
import shutil
from contextlib import closing
from pathlib import Path

from support.settle import Result, Run, Settle
from support.waiting import PATIENCE

# The emulator has no credentials to check, and a test must never ask the instance metadata service.
SEALED_PROVIDER = """
provider "aws" {
  skip_metadata_api_check     = true
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  max_retries                 = 2
}
"""

NETWORK = """
resource "aws_vpc" "main" {
  cidr_block = "10.1.0.0/16"
}

resource "aws_subnet" "nodes" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.1.0.0/20"
}
"""

# A cluster in NETWORK, and the Kubernetes provider that depends on it.
EKS_CLUSTER = """
variable "token" {}

resource "aws_eks_cluster" "shop" {
  name     = "shop"
  role_arn = "arn:aws:iam::123456789012:role/eks"
  vpc_config {
    subnet_ids = [aws_subnet.nodes.id]
  }
}

provider "kubernetes" {
  host                   = aws_eks_cluster.shop.endpoint
  cluster_ca_certificate = base64decode(aws_eks_cluster.shop.certificate_authority[0].data)
  token                  = var.token
}
"""


def _local_providers(plugins: Path) -> str:
    """Overrides need no registry, and spare each command the checksum of a provider that is over a gigabyte."""
    folders = {folder.parts[-3]: folder for folder in plugins.glob("registry.terraform.io/hashicorp/*/*/*")}
    overrides = "".join(f'    "hashicorp/{name}" = "{folder}"\n' for name, folder in folders.items())
    return f"provider_installation {{\n  dev_overrides {{\n{overrides}  }}\n}}\n"


class Terraform:
    """Works in `settle.folder`, with settle's environment and settle on its PATH."""

    def __init__(self, settle: Settle) -> None:
        program = shutil.which("terraform")
        if not program:
            raise RuntimeError("terraform is missing; `make test-real` installs it")
        (settle.home / ".terraformrc").write_text(_local_providers(Path(program).parents[1] / "plugins"))
        self._folder = settle.folder
        path = f"{settle.binary.parent}{os.pathsep}{settle.env['PATH']}"
        self._env = settle.env | {"PATH": path, "CHECKPOINT_DISABLE": "1", "TF_CLI_ARGS": "-no-color"}
        (self._folder / "sealed.tf").write_text(SEALED_PROVIDER)

    def shell(self, line: str) -> Result:
        with closing(Run(["sh", "-c", line], self._env, self._folder)) as run:
            return run.wait(2 * PATIENCE)  # The providers are slow to start.

    def apply(self, **variables: str) -> None:
        self._env |= {f"TF_VAR_{name}": value for name, value in variables.items()}
        self.shell("terraform get && terraform apply -auto-approve").expect(0)

    def destroy(self) -> Result:
        return self.shell("terraform destroy -auto-approve")

    def resources(self) -> list[str]:
        return self.shell("terraform state list").expect(0).stdout.splitlines()
