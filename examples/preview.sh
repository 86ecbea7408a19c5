#!/usr/bin/env bash
# Deploys the site of a pull request's preview, or removes the whole preview. Both can be rerun.
#
#   PREVIEWS=acme-previews examples/preview.sh deploy 42 ./site
#   PREVIEWS=acme-previews examples/preview.sh remove 42
#
# Preview 42 is the folder pr-42/ of the bucket PREVIEWS, the bucket PREVIEWS-pr-42 and the EKS cluster pr-42.
# `remove` does not ask, and deletes every version and the cluster's volumes for good.
set -eu

usage() {
  echo "usage: PREVIEWS=BUCKET preview.sh deploy NUMBER FOLDER | remove NUMBER" >&2
  exit 2
}

[[ -n ${PREVIEWS:-} && ${2:-} =~ ^[0-9]+$ ]] || usage
name=pr-$2

case $1/$# in
  deploy/3)
    settle s3 sync "$3" "s3://$PREVIEWS/$name" --delete --last '*.html' --cache-control-for '*.html=no-cache'
    ;;
  remove/2)
    # The cluster goes first, as it may still write to the bucket.
    settle eks teardown "$name" --missing-ok --delete-volumes --delete-logs --yes
    settle s3 rm "s3://$PREVIEWS/$name" --recursive --all-versions --yes
    settle s3 rb "s3://$PREVIEWS-$name" --force --all-versions --yes
    ;;
  *) usage ;;
esac
