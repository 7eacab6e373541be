// Command git-remote-lonca is the remote helper that Git runs for lonca::REPO.
package main

import (
	"bufio"
	"context"
	"os"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/client/remote"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/internal/wire/receivepack"
)

func main() {
	report := &receivepack.Reporter{Stderr: os.Stderr, Frames: os.Getenv(wire.FramesVariable) != ""}
	err := run(os.Args[1:], report)
	if err != nil {
		report.Fail(err)
	}
	os.Exit(fault.ExitCode(err))
}

func run(args []string, report *receivepack.Reporter) error {
	if len(args) != 2 {
		return fault.Failf("git-remote-lonca is for Git to run").Hintf("try git clone lonca::REPO")
	}
	report.Remote = args[0]
	c, err := remote.Dial(args[1])
	if err != nil {
		return err
	}
	helper := remote.Helper{Client: c, Remote: args[0], In: bufio.NewReader(os.Stdin), Out: os.Stdout, Report: report}
	return helper.Run(context.Background())
}
