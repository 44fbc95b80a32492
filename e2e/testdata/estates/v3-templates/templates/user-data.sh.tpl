#!/bin/sh
hostnamectl set-hostname ${hostname}
echo "pid $$$$ of $$USER in $${HOME}"
curl -w '%{http_code}' localhost:${element(split(",", ports), index)}
HEAP=${memory * 2 / 3}m
${debug ? "set -x" : ""}
ROLE=${index == 0 ? "leader" : "follower"}
