package cli

import (
	"cmp"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/cli/console"
	"lonca.dev/lonca/internal/cli/setup"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy/settings"
)

func (a *app) initCommand() *cobra.Command {
	var o setup.RepoOptions
	cmd := &cobra.Command{
		Use:   "init NAME",
		Short: "Make a repository and enrol yourself in it",
		Long: "Make a repository, empty or with the full history of an existing one, and enrol your SSH key.\n" +
			"An imported project's dependencies are downloaded, " +
			"without their install scripts and outside your checkout.\n" +
			"Its usual build and tests are then tried in the sandbox, and turned on if they pass.",
		Example: "  lonca init shop --import .",
		GroupID: console.GroupPeople, Args: cobra.ExactArgs(1),
	}
	prepare := a.trustFlags(cmd, &o)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		c, err := a.Owner(args[0])
		if err != nil {
			return err
		}
		if err := prepare(c.Home); err != nil {
			return err
		}
		c.Start = true
		repo, err := setup.Init(a.Ctx, c, o)
		if err != nil {
			return err
		}
		a.warnOfPath()
		return console.Report(a.Console, repo, func() { a.printNewRepo(repo) })
	}
	cmd.Flags().StringVar(&o.Import, "import", "", "a Git repository's `directory or URL`")
	cmd.Flags().StringVar(&o.Branch, "branch", "", "the branch that becomes trunk (default: the current one, or main)")
	cmd.Flags().StringVar(&o.Person, "name", "", "your name in the log (default: your user name)")
	cmd.Flags().BoolVar(&o.SkipChecks, "no-checks", false,
		"do not try the project's build and tests, and let changes land untested")
	cmd.Flags().BoolVar(&o.SkipDownload, "no-download", false,
		"try them without first downloading the project's dependencies")
	return cmd
}

func (a *app) warnOfPath() {
	if _, err := exec.LookPath("git-remote-lonca"); err != nil {
		a.Notef("git push and git pull need git-remote-lonca on PATH; add the directory that lonca is in")
	}
}

func (a *app) printNewRepo(repo setup.Repo) {
	at := "no commits yet"
	if !repo.Trunk.IsZero() {
		at = "at " + repo.Trunk.Short()
	}
	a.Printf("made %s: trunk is %s, %s", repo.Name, repo.Branch, at)
	a.Printf("enrolled %s with %s", repo.Person, cmp.Or(repo.Key.Path, "a key in ssh-agent"))
	if dir := repo.Dependencies.Dir; dir != "" {
		a.Printf("checks get their dependencies from %s", dir)
	}
	for _, trial := range repo.Trials {
		a.printTrial(repo, trial)
	}
	tried := func(name string) bool {
		return slices.ContainsFunc(repo.Trials, func(t wire.Trial) bool { return t.Name == name })
	}
	for _, name := range slices.DeleteFunc(slices.Clone(repo.Checks), tried) {
		a.Printf("%s is on as you set it, and was not tried", name)
	}
	if !tried("test") && !slices.Contains(repo.Checks, "test") {
		a.Printf("no tests were tried, so sessions' changes wait for you unless verification.untested allows them; " +
			"turn them on with")
		a.Printf("  lonca policy set --repo %s verification.test=COMMAND", repo.Name)
	}
	a.Printf("to get what lands: git clone lonca::%s, or git pull lonca::%s %s",
		repo.Name, repo.Name, text.Quote(repo.Branch))
	a.Printf("next: lonca run --repo %s --agent NAME --paths '**' -- COMMAND", repo.Name)
}

func (a *app) printTrial(repo setup.Repo, trial wire.Trial) {
	if trial.Passed {
		a.Printf("%s is on: %s", trial.Name, trial.Command)
		return
	}
	a.Printf("%s is off, because it failed on trunk in the sandbox:", trial.Name)
	a.PrintQuoted(trial.Output)
	if strings.HasSuffix(trial.Output, "[exit 127]") {
		a.Printf("checks find programs on the PATH that the daemon started with; lonca daemon stop lets it take yours")
	}
	d, links := repo.Dependencies, ""
	if repo.Fetch != "" && !d.Downloaded {
		a.Printf("checks have no network, so if dependencies are missing, run this in your checkout")
		a.Printf("  %s", repo.Fetch)
	}
	if d.Link != "" {
		links = " " + text.Quote("verification.links="+settings.Literal([]string{d.Link}))
	}
	if trial.Name == "test" {
		trial.Command = cmp.Or(d.Test, trial.Command)
	}
	a.Printf("once it can pass, turn it on with")
	a.Printf("  lonca policy set --repo %s %s%s",
		repo.Name, text.Quote("verification."+trial.Name+"="+trial.Command), links)
}
