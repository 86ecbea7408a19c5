#!/usr/bin/env bash
# Runs one settle command as a CI step, and acts on its exit code.
#
#   examples/ci.sh s3 put ./site s3://bucket/site/ --recursive --timeout 10m
#
# It tries ATTEMPTS times (3), PAUSE seconds apart (30), and leaves the last report in REPORT (settle-report.json).
# Stdin could be read only once, so it is not passed on: name a file, or use --exec.
set -u

attempts=${ATTEMPTS:-3}
pause=${PAUSE:-30}
report=${REPORT:-settle-report.json}
child=
cancelled=

say() { echo "ci: $*" >&2; }

for argument in "$@"; do
  case $argument in
    --) break ;;
    - | --*=-) say "stdin cannot be read twice; name a file, or use --exec"; exit 2 ;;
  esac
done

# A runner that cancels a job may signal only this script. Passing the signal on lets settle write its report.
cancel() {
  cancelled=$1
  [[ -z $child ]] || kill -TERM "$child" 2> /dev/null
}
trap 'cancel 130' INT
trap 'cancel 143' TERM

# Bash runs no trap while a command is in the foreground.
interruptible() {
  "$@" < /dev/null &
  child=$!
  [[ -z $cancelled ]] || cancel "$cancelled"
  wait "$child"
  code=$?
  if [[ -n $cancelled ]]; then
    wait
    code=$cancelled
  fi
  child=
}

for ((attempt = 1; ; attempt++)); do
  interruptible settle --output json "$@" > "$report"
  case $code in
    0)
      say "done; the evidence is in $report"
      exit 0
      ;;
    1)
      if grep -q '"retryable": *false' "$report"; then
        say "failed, and trying again would not help; the hints above say what to mend"
        exit 1
      fi
      say "failed for now"
      ;;
    2)
      say "the command is wrong, and nothing was changed; mend the job's definition"
      exit 2
      ;;
    3) say "unconfirmed: AWS may still be at work" ;;
    4)
      say "not allowed; check the job's role against: settle iam-policy COMMAND"
      exit 4
      ;;
    130 | 143)
      say "cancelled; rerun the job to finish"
      exit "$code"
      ;;
    *)
      say "settle did not run to its end (exit $code)"
      exit "$code"
      ;;
  esac
  if ((attempt >= attempts)); then
    say "giving up after $attempt attempts; rerunning the job is safe"
    exit "$code"
  fi
  say "trying again in ${pause}s"
  interruptible sleep "$pause"
  [[ -z $cancelled ]] || exit "$cancelled"
done
