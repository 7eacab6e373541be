package secrets

import "bytes"

// Where passwords are kept, a value needs no telling prefix, length or alphabet to be one.
const (
	environmentFile = `(?:[\w-]*\.env|\.env\.[\w.-]+|\.envrc|\.dev\.vars|\.flaskenv)`
	loginFile       = `(?:\.npmrc|\.yarnrc(?:\.yml)?|\.?bunfig\.toml|\.pypirc|pip\.(?:conf|ini)|\.?my\.cnf|` +
		`\.?pg_service\.conf|\.s3cfg|\.boto|` +
		`\.?credentials(?:\.[\w.]+)?|\.docker/config\.json|\.dockercfg|\.kube/config|kubeconfig|` +
		`auth\.(?:json|toml)|\.terraformrc|[\w.-]+\.tfvars|gh/hosts\.yml|rclone\.conf|` +
		`\.?secrets\.(?:toml|json|ya?ml)|\.bundle/config|gradle\.properties|\.sentryclirc)`
	policyFile = `^lonca\.toml$`

	// A value ends at white space, a quote, or the backslash before one.
	quote      = `(?:\\?["'])?`
	bareValue  = `((?:[^\s"'\\]|\\[^\s"'nrt])+)`
	assignment = `(?i)(?:passw(?:or)?d|passphrase|[_.-]pass|[_.-]pwd|secret|token|\b_?auth|` +
		`(?:secret|api|access|private|signing|encryption)[_.-]?key|key-data)` + quote + `[ \t]*[=:][ \t]*` +
		quote + bareValue
)

func named(pattern string) expression { return expression{source: `(?i)(?:^|/)` + pattern + `$`} }

// ownRules find what gitleaks' do not.
func ownRules() []*rule {
	return []*rule{
		{
			ID: "lonca-token", Regex: expression{source: `\blonca_[A-Z2-7]{26}\b`}, Keywords: []string{"lonca_"},
			Entropy: 3,
		},
		{
			ID:       "url-password",
			Regex:    expression{source: `://[^\s:/@"'<>]*:([^\s/?\\"'<>` + "`" + `]+)@[\w\[$\{][^\s/"'@]*`},
			Keywords: []string{"://"}, follows: hasLogin, harmless: isExampleURL,
		},
		{
			ID: "netrc-password", Path: named(`(?:[._]netrc|\.authinfo)`), harmless: isStandIn,
			Regex: expression{source: `\bpassword\s+"?([^\s"]+)`},
		},
		{
			ID: "git-credentials", Path: named(`(?:\.git-credentials|git/credentials)`), harmless: isStandIn,
			Regex: expression{source: `://(?:[^\s:@/]*:)?([^\s@/]+)@`},
		},
		{
			ID: "pgpass-password", Path: named(`(?:\.pgpass|pgpass\.conf)`), harmless: isStandIn,
			Regex: expression{source: `(?m)^[^#\n](?:(?:[^:\\\n]|\\.)*:){4}([^\r\n]+)`},
		},
		{
			ID: "stored-password", Path: named(`(?:` + environmentFile + `|` + loginFile + `)`),
			Regex: expression{source: assignment}, harmless: isExampleSetting,
		},
		{
			ID: "stored-password", Path: named(`(?:settings\.xml|nuget\.config)`), harmless: isExampleSetting,
			Regex: expression{source: `(?i)(?:<passw?(?:ord|phrase)>|"ClearTextPassword"\s+value=")([^\s<"]+)`},
		},
		{
			ID: "command-password", Path: expression{source: policyFile}, harmless: isExampleSetting,
			Regex: expression{source: assignment + `|(?:--(?:[\w-]+-)?(?:password|pass|token|secret|api-key)[ =]|` +
				`\bsshpass -p ?|\b(?:mysql|mariadb)\w*\b[^\n;&|]*? -p|\b(?:docker|podman) login\b[^\n;&|]*? -p |` +
				`\bredis-cli\b[^\n;&|]*? -a |\bcurl\b[^\n;&|]*? (?:-u|--user) ?` + quote + `[^\s:]*:|\bBearer )` +
				quote + bareValue},
		},
		{
			ID:   "credential-file",
			Path: named(`(?:\.vault-token|\.mylogin\.cnf|config/master\.key|config/credentials/\w+\.key|[^/]+\.ppk)`),
		},
	}
}

// hasLogin reports whether the URL whose "://" starts text has an @ before its path. Few do.
func hasLogin(text []byte) bool {
	rest := text[len("://"):min(len(text), lineReach)]
	end := bytes.IndexAny(rest, "@/ \n")
	return end >= 0 && rest[end] == '@'
}

var (
	// ownMachine ends a match whose server is the machine itself, or a container beside it.
	ownMachine = expression{
		source: `@(?:[\w-]+|127\.[\d.]+|0\.0\.0\.0|\[::1\]|host\.docker\.internal)(?:[^\w.@-][^@]*)?$`,
	}
	sampleFile = expression{
		source: `(?i)[._-](?:example|sample|template|dist|defaults?|test(?:ing)?|ci|dev(?:elopment)?)\b[^/]*$`,
	}
)

// isExampleURL also lets through a password that a person made up for a server on their own machine.
func isExampleURL(c candidate) bool {
	user, _, _ := bytes.Cut(c.match[len("://"):], []byte(":"))
	return isExample(c) || bytes.Equal(user, c.value) || ownMachine.matches(c.match) && !looksRandom(c.value)
}

// isExampleSetting also lets through one in a file that its name marks as a sample, or as being for tests.
func isExampleSetting(c candidate) bool {
	return isExample(c) || bytes.Contains(c.value, []byte("://")) ||
		sampleFile.matches([]byte(c.path)) && !looksRandom(c.value)
}
