#!/usr/bin/env bash
# A nightly janitor for every region of an account. It saves a plan for each sweep, prints what they hold, and applies
# them, so that nothing goes which the summary did not show. It needs settle and credentials.
#
#   examples/janitor.sh plan     # only read: save the plans, and print them
#   examples/janitor.sh apply    # carry out the saved plans
#   examples/janitor.sh          # both
#
# The plans and reports go into FOLDER (janitor), and in GitHub Actions into the job's summary too. A sweep or a region
# that fails does not stop the others, and makes the exit code 1. The tag `keep` saves a cluster or an application.
set -u

folder=${FOLDER:-janitor}
sweeps=(clusters applications launches previews)
trouble=0

say() { echo "janitor: $*" >&2; }

# A plan only narrows a command, so planning and applying share these flags.
sweep() {
  local name=$1
  shift
  case $name in
    clusters) set -- emr terminate --idle-for 4h --exclude-tag keep --skip-protected "$@" ;;
    applications) set -- emr-serverless stop --idle-for 4h --exclude-tag keep "$@" ;;
    launches) set -- ec2 teardown --expired "$@" ;;
    previews) set -- eks teardown --match-tag env=preview --older-than 7d --exclude-tag keep "$@" ;;
  esac
  settle "$@" --regions all --quiet --output json < /dev/null
  local code=$?
  ((code == 0)) && return
  say "$name: settle exited with $code"
  ((code > 128)) && exit "$code"
  trouble=1
}

# Shows the saved files of one kind, plan or report.
show() {
  local files=() name
  for name in "${sweeps[@]}"; do
    [[ -s $folder/$name.$1.json ]] && files+=("$folder/$name.$1.json")
  done
  ((${#files[@]})) || return 0
  settle show "${files[@]}" || exit 1
  if [[ -n ${GITHUB_STEP_SUMMARY:-} ]]; then
    { settle show "${files[@]}" --output markdown && echo; } >> "$GITHUB_STEP_SUMMARY" || trouble=1
  fi
}

plan() {
  mkdir -p "$folder" || exit 1
  # An interrupted run must leave nothing of an earlier night to be applied.
  for name in "${sweeps[@]}"; do rm -f "$folder/$name".{plan,report}.json; done
  for name in "${sweeps[@]}"; do
    sweep "$name" --dry-run > "$folder/$name.plan.json"
  done
  show plan
}

apply() {
  for name in "${sweeps[@]}"; do
    rm -f "$folder/$name.report.json"
    # A refused sweep, such as one with more matches than --max-targets, leaves an empty file.
    if [[ ! -s $folder/$name.plan.json ]]; then
      say "$name: there is no plan in $folder"
      trouble=1
      continue
    fi
    sweep "$name" --plan "$folder/$name.plan.json" > "$folder/$name.report.json"
  done
  show report
}

case $* in
  plan) plan ;;
  apply) apply ;;
  "") plan; apply ;;
  *) say "usage: janitor.sh [plan | apply]"; exit 2 ;;
esac
exit "$trouble"
