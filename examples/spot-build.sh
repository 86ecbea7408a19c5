#!/usr/bin/env bash
# Runs one command over SSH on a new Spot Instance, which goes afterwards whatever happened.
#
#   IMAGE=ami-0abc SUBNETS=subnet-0abc KEY_NAME=builder RUNNER_CIDR=203.0.113.7/32 \
#     examples/spot-build.sh build-42 'git clone https://example.com/app && make -C app'
#
# The key pair's private key must be in ssh-agent. The command's own exit code is `command_exit_code` in
# settle-report.json. If this machine dies, `settle ec2 teardown --expired` removes the instance after two hours.
set -eu

# Exit 2 would leave an earlier run's report.
rm -f settle-report.json

# shellcheck disable=SC2016  # SETTLE_HOST is set only for the inner shell.
exec settle ec2 run "${1:?give the launch a name}" \
  --image "$IMAGE" --instance-types m5.xlarge,m5.large --subnets "$SUBNETS" --on-demand-fallback \
  --key-name "$KEY_NAME" --temporary-security-group --allow "22:$RUNNER_CIDR" \
  --wait-for "${WAIT_FOR:-port:22}" --ttl 2h --report settle-report.json \
  -- sh -c 'exec ssh -o StrictHostKeyChecking=accept-new "ec2-user@$SETTLE_HOST" "$1"' sh "${2:?give a command}"
