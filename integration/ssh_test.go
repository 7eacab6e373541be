package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestSSH has these further commands:
//
//	door            open the door on a free port, which is $PORT
//	key NAME        make the key $WORK/NAME.key, with which ssh logs in to the host NAME
//	remote NAME     start a session and bind a new key to it; its clone over SSH is $WORK/NAME and its id $NAME
//	teammate NAME   enrol a new key; the clone $WORK/NAME can sign with it
//
// The commands ssh and git read $WORK/ssh_config and nothing of the user's.
func TestSSH(t *testing.T) {
	needOpenSSH(t)
	runScripts(t, "testdata/ssh", map[string]command{
		"door":     cmdDoor,
		"key":      cmdKey,
		"remote":   cmdRemote,
		"teammate": cmdTeammate,
	})
}

func TestReceive(t *testing.T) { runScripts(t, "testdata/receive", nil) }

func needOpenSSH(tb testing.TB) {
	_, err := exec.LookPath("ssh")
	if err != nil {
		tb.Skip("OpenSSH's client is not installed")
	}
}

// sshConfig is for a client whose keys and known_hosts are in the directory work.
func sshConfig(work, port string) string {
	return "HostName 127.0.0.1\nPort " + port +
		"\nUser git\nBatchMode yes\nStrictHostKeyChecking yes\nIdentitiesOnly yes\nIdentityAgent none\n" +
		"GlobalKnownHostsFile /dev/null\nUserKnownHostsFile " + work + "/known_hosts\nIdentityFile " +
		work + "/%n.key\n"
}

func cmdDoor(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("lonca", "ssh", "start", "--listen", "127.0.0.1:0"))
	cmdCapture(ts, false, []string{"PORT", `open at 127.0.0.1:(\d+)`})
	cmdCapture(ts, false, []string{"KNOWN", `known_hosts +(.*)`})
	work := ts.Getenv("WORK")
	ts.Check(os.WriteFile(filepath.Join(work, "known_hosts"), []byte(ts.Getenv("KNOWN")+"\n"), 0o600))
	ts.Check(os.WriteFile(filepath.Join(work, "ssh_config"), []byte(sshConfig(work, ts.Getenv("PORT"))), 0o600))
	ssh, err := exec.LookPath("ssh")
	ts.Check(err)
	ts.Check(os.Mkdir(filepath.Join(work, "bin"), 0o755))
	// A script that this process wrote could still be open in a child that it is forking.
	ts.Check(ts.Exec("sh", "-c",
		`printf '#!/bin/sh\nexec "%s" -F "%s/ssh_config" "$@"\n' "$0" "$WORK" >"$WORK/bin/ssh" && chmod +x "$WORK/bin/ssh"`, ssh))
	ts.Setenv("PATH", filepath.Join(work, "bin")+string(os.PathListSeparator)+ts.Getenv("PATH"))
}

func cmdKey(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(execIn(ts, "", "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", args[0]+".key"))
}

func cmdRemote(ts *testscript.TestScript, _ bool, args []string) {
	name := args[0]
	cmdKey(ts, false, args)
	cmdAgent(ts, false, args)
	ts.Check(execIn(ts, "", "mv", name, name+".local"))
	ts.Check(execIn(ts, "", "lonca", "ssh", "allow", ts.Getenv(name), name+".key.pub"))
	cmdCapture(ts, false, []string{"CLONE", `clones with: (.*) ssh://`})
	ts.Check(execIn(ts, "", "sh", "-c", ts.Getenv("CLONE")+" ssh://"+name+"/shop "+name))
}

func cmdTeammate(ts *testscript.TestScript, _ bool, args []string) {
	name := args[0]
	cmdKey(ts, false, args)
	ts.Check(execIn(ts, "", "lonca", "people", "enrol", name, name+".key.pub"))
	ts.Check(execIn(ts, "", "git", "clone", "-c", "gpg.format=ssh", "-c", "user.signingKey="+ts.MkAbs(name+".key"),
		name+":shop.git", name))
}
