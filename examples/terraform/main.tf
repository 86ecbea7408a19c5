# An EMR cluster that `terraform destroy` hands to settle first. settle lets its steps finish, terminates it through
# network trouble, and returns once it has seen it end. If it has not, Terraform stops and keeps the cluster in its state.
#
#   terraform apply -var subnet_id=subnet-0abc
#   terraform destroy -var subnet_id=subnet-0abc
#
# settle must be on PATH. It takes its credentials from the environment, not from the provider block.
# Terraform skips a destroy-time provisioner if the resource is tainted, or if its block was removed from the file.
#
# If this configuration also made the VPC, the security groups that EMR adds would block its deletion. Run this first:
#
#   terraform state pull | settle emr terminate --terraform-state - --delete-security-groups --yes

terraform {
  required_providers {
    aws = {
      source = "hashicorp/aws"
    }
  }
}

variable "subnet_id" {
  type = string
}

resource "aws_emr_cluster" "etl" {
  name                              = "etl"
  release_label                     = "emr-7.5.0"
  applications                      = ["Spark"]
  service_role                      = "EMR_DefaultRole"
  keep_job_flow_alive_when_no_steps = true

  ec2_attributes {
    subnet_id        = var.subnet_id
    instance_profile = "EMR_EC2_DefaultRole"
  }

  master_instance_group {
    instance_type = "m5.xlarge"
  }

  provisioner "local-exec" {
    when = destroy
    # The ARN fixes the region and the account, so other credentials cannot report success on the wrong ones.
    command = "settle emr terminate ${self.arn} --drain --timeout 1h"
  }
}
