#!/bin/sh
# How this store was made, once, with the binaries of 2d71332 first in PATH. It has what format-1 lacks:
# renames in both directions, an exhausted parser, shared leases, refused rules and a change that still waits.
set -eu
out=$(cd "$(dirname "$0")" && pwd)
cd "$(mktemp -d)"
export HOME="$PWD/home" LONCA_HOME="$PWD/lonca" USER=owner GIT_CONFIG_NOSYSTEM=1
mkdir home src
git config --global user.name Owner
git config --global user.email owner@example.com
edit() { sed -i "s/$3/$4/" "$1/$2" && git -C "$1" commit -qam "Edit $2"; }

(
	echo 'package shop'
	for n in 1 2 3 4 5 6; do printf '\n// F%s is a price.\nfunc F%s() int { return %s }\n' $n $n $n; done
) >src/cart.go
printf 'package shop\n\nfunc Routes() {\n\tget("a")\n\tget("b")\n\tget("c")\n\tget("d")\n}\n' >src/routes.go
printf 'a = 1\n\nb = 2\n\nx = <<%s\ntext\n' "$(printf 'A%.0s' $(seq 300))" >src/odd.rb
printf 'one\ntwo\n' >src/notes.txt
printf 'def f(:\n' >src/broken.py
git -C src init -qb main && git -C src add . && git -C src commit -qm Start
lonca init shop --import src --no-checks
lonca policy set observation.unobserved=allow
lonca people recovery-key recovery
for agent in ada bo cy di; do lonca session start --agent $agent --paths '**' --workspace $agent; done

# A rename that takes an edit of trunk's along, and an edit that follows the rename.
edit di cart.go 'return 4' 'return 40' && git -C di push
git -C ada mv cart.go basket.go
edit ada basket.go 'return 1' 'return 10' && git -C ada push
edit bo cart.go 'return 2' 'return 20' && git -C bo push

# Files that are leased whole, and a conflict in the one that exhausts the parser.
edit ada notes.txt one three && edit ada broken.py 'f(' 'g('
edit ada odd.rb 'a = 1' 'a = 10' && git -C ada push
edit di odd.rb 'b = 2' 'b = 20' && ! git -C di push

# Two edits to one symbol, joined under shared leases.
for agent in ada bo; do (cd $agent && lonca lease acquire 'routes.go#Routes' --mode shared); done
edit ada routes.go '"a"' '"ada"' && git -C ada push
edit bo routes.go '"d"' '"bo"' && git -C bo push

echo 'permit (principal, action, resource) when { context.nonesuch };' >bad.cedar
! lonca policy set --rules bad.cedar

# This one is left waiting. It follows the rename too.
echo 'all:' >cy/Makefile && git -C cy add Makefile
edit cy cart.go 'return 6' 'return 60' && git -C cy push

lonca backup shop.zip
lonca daemon stop
lonca-audit verify --json lonca/repos/shop.git >"$out/report.json"
tar --exclude=hooks -czf "$out/home.tar.gz" lonca/repos lonca/keys lonca/person/id_ed25519* recovery shop.zip
