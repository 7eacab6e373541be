package forgetest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"lonca.dev/lonca/internal/forge"
	"lonca.dev/lonca/internal/oplog"
)

const giteaConfig = `RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %d
ROOT_URL = %s/
LOCAL_ROOT_URL = http://127.0.0.1:%[1]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = 10
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[log]
LEVEL = Error
`

// gitea is a real one.
type gitea struct {
	testing.TB
	program, dir, url string
	tokens            map[string]string
}

const repoPath = "/repos/acme/shop"

func startGitea(t testing.TB, site string) *gitea {
	program, err := exec.LookPath(cmp.Or(os.Getenv("LONCA_TEST_GITEA"), "gitea"))
	if err != nil {
		t.Skip("needs gitea on PATH, or named by LONCA_TEST_GITEA")
	}
	g := &gitea{TB: t, program: program, tokens: make(map[string]string)}
	g.dir, err = os.MkdirTemp("", "gitea") // a test's own directory is closed to another user
	g.check(err)
	t.Cleanup(func() { g.check(os.RemoveAll(g.dir)) })
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	g.check(err)
	port := free.Addr().(*net.TCPAddr).Port
	g.url = fmt.Sprint("http://127.0.0.1:", port)
	config := filepath.Join(g.dir, "app.ini")
	g.check(os.WriteFile(config, fmt.Appendf(nil, giteaConfig, port, site), 0o600))
	if os.Getuid() == 0 {
		g.check(cmp.Or(os.Chown(g.dir, nobody, nobody), os.Chown(config, nobody, nobody)))
	}
	g.run("migrate")
	g.run("admin", "user", "create", "--admin", "--username", owner, "--password", password,
		"--email", "acme@example.com", "--must-change-password=false")
	g.check(free.Close())
	g.serve()
	g.furnish()
	return g
}

// nobody runs Gitea, which refuses to be root.
const nobody, password = 65534, "a-password-for-tests"

func (g *gitea) check(err error) {
	g.Helper()
	if err != nil {
		g.Fatal(err)
	}
}

func (g *gitea) command(args ...string) *exec.Cmd {
	cmd := exec.Command(g.program, append([]string{"--config", filepath.Join(g.dir, "app.ini")}, args...)...)
	cmd.Dir = g.dir
	cmd.Env = []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + g.dir, "GITEA_WORK_DIR=" + g.dir, "USER=gitea"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Getuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

func (g *gitea) run(args ...string) {
	out, err := g.command(args...).CombinedOutput()
	if err != nil {
		g.Fatalf("gitea %s: %v\n%s", args, err, out)
	}
}

func (g *gitea) serve() {
	web := g.command("web")
	g.check(web.Start())
	g.Cleanup(func() {
		_ = syscall.Kill(-web.Process.Pid, syscall.SIGKILL) // it may have ended
		_ = web.Wait()
	})
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if resp, err := http.Get(g.url + "/api/healthz"); err == nil {
			g.check(resp.Body.Close())
			return
		}
	}
	g.Fatal("gitea did not start")
}

type object = map[string]any

// furnish makes the accounts and the repository. Lonca's account can write to it, and no more.
func (g *gitea) furnish() {
	g.tokens[owner] = g.newToken(owner)
	g.must(owner, "POST", "/user/repos", object{"name": "shop", "default_branch": "main"}, nil)
	for _, name := range []string{bot, teammate, stranger} {
		g.must(owner, "POST", "/admin/users", object{
			"username": name, "email": name + "@example.com", "password": password, "must_change_password": false,
		}, nil)
		g.tokens[name] = g.newToken(name)
		if name != stranger {
			g.must(owner, "PUT", repoPath+"/collaborators/"+name, object{"permission": "write"}, nil)
		}
	}
}

func (g *gitea) newToken(name string) string {
	var token struct{ SHA1 string }
	g.tokens[name] = password
	g.must(name, "POST", "/users/"+name+"/tokens", object{"name": "test", "scopes": []string{"all"}}, &token)
	return token.SHA1
}

func (g *gitea) proxy() http.Handler {
	target, err := url.Parse(g.url)
	g.check(err)
	return httputil.NewSingleHostReverseProxy(target)
}

func (g *gitea) call(as, method, path string, body any) (int, []byte) {
	encoded, err := json.Marshal(body)
	g.check(err)
	req, err := http.NewRequest(method, g.url+"/api/v1"+path, bytes.NewReader(encoded))
	g.check(err)
	req.SetBasicAuth(as, g.tokens[as])
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	g.check(err)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	g.check(err)
	return resp.StatusCode, answer
}

func (g *gitea) must(as, method, path string, body, result any) {
	g.Helper()
	status, answer := g.call(as, method, path, body)
	if status >= http.StatusBadRequest {
		g.Fatalf("%s %s: %d %s", method, path, status, answer)
	}
	if result != nil {
		g.check(json.Unmarshal(answer, result))
	}
}

func pull(number int64) string { return fmt.Sprint(repoPath, "/pulls/", number) }

func (g *gitea) Protect() {
	g.must(owner, "POST", repoPath+"/branch_protections", object{
		"rule_name": "main", "enable_push": true, "enable_push_whitelist": true,
		"push_whitelist_usernames": []string{teammate}, "required_approvals": 1,
		"enable_status_check": true, "status_check_contexts": []string{forge.StatusName},
	}, nil)
}

func (g *gitea) Approve(number int64) {
	g.must(teammate, "POST", pull(number)+"/reviews", object{"event": "APPROVED"}, nil)
}

func (g *gitea) Merge(number int64, method oplog.MergeMethod) bool {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		status, answer := g.call(teammate, "POST", pull(number)+"/merge", object{"Do": method})
		if !bytes.Contains(answer, []byte("try again later")) { // it is still looking for conflicts
			return status == http.StatusOK
		}
	}
	return false
}

func (g *gitea) Close(number int64) {
	g.must(teammate, "PATCH", pull(number), object{"state": "closed"}, nil)
}

func (g *gitea) Comment(number int64, byStranger bool, path string, line int, body string) {
	as := map[bool]string{false: teammate, true: stranger}[byStranger]
	if path == "" {
		g.must(as, "POST", fmt.Sprint(repoPath, "/issues/", number, "/comments"), object{"body": body}, nil)
		return
	}
	g.must(as, "POST", pull(number)+"/reviews", object{
		"event": "COMMENT", "comments": []object{{"path": path, "new_position": line, "body": body}},
	}, nil)
}

func (g *gitea) FailCheck(commit, name, detail string) {
	g.must(teammate, "POST", repoPath+"/statuses/"+commit,
		object{"state": "failure", "context": name, "description": detail}, nil)
}

func (g *gitea) Read(number int64) Page {
	var pr struct {
		Title, Body, State string
		Merged             bool
		Head, Base         struct{ Label, SHA string }
	}
	g.must(teammate, "GET", pull(number), nil, &pr)
	page := Page{
		Title:  pr.Title,
		Body:   pr.Body,
		State:  pr.State,
		Branch: pr.Head.Label,
		Base:   pr.Base.Label,
		Head:   pr.Head.SHA,
	}
	if pr.Merged {
		page.State = "merged"
	}
	var combined struct {
		Statuses []struct{ Context, Status string }
	}
	g.must(teammate, "GET", repoPath+"/commits/"+page.Head+"/status", nil, &combined)
	for _, s := range combined.Statuses {
		if s.Context == forge.StatusName {
			page.Status = s.Status
		}
	}
	return page
}
