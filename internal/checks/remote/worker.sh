# Runs one command on a worker: sh worker.sh ROOT SECONDS KEEP
#
# An action's files are read-only and its place differs each time, so they are copied to ROOT, which is the same for
# all the commands of a job. Standard output is the command's. The last line of standard error says how it ended.
set -eu
root=$1 limit=$2 keep=$3 action=$PWD
mkdir -m 700 "$root"
trap 'cd /; chmod -R u+rwX "$root"; rm -rf "$root"' EXIT
cp -RL in/. "$root"
chmod -R u+w "$root"
cd "$root"
mkdir tmp
. "$action/mend.sh"

# What the job's earlier commands wrote and deleted.
for written in "$action"/written-*.tar; do
	if [ -f "$written" ]; then
		tar -xf "$written" ./.deleted
		xargs -0 rm -rf <.deleted
		tar -xf "$written"
	fi
done
list() { find . -print0 | LC_ALL=C sort -z; }
if [ "$keep" = true ]; then
	: >.deleted
	list >.before
	sleep 0.05
fi

began=$(date +%s)
status=0
(
	. "$action/enter.sh"
	exec timeout -k 2 "$limit" /bin/sh "$action/command.sh"
) </dev/null >"$action/output" 2>&1 &
wait $! || status=$?
kill -s KILL -- -$! 2>/dev/null || true
took=$(($(date +%s) - began))
cat "$action/output"

if [ "$keep" = true ]; then
	list | LC_ALL=C comm -z -23 .before - >.deleted
	find . ! -name .before ! -type s \( -cnewer .before -o -name .deleted \) -print0 |
		tar -cf "$action/written.tar" --null --no-recursion -T -
fi
printf '\nlonca-ended %d %d\n' "$status" "$took" >&2
