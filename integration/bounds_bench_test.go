package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"lonca.dev/lonca/integration/gatetest"
	"lonca.dev/lonca/internal/store/vault"
	"lonca.dev/lonca/internal/wire"
)

const mebibyte = 1 << 20

// daemonFile returns one of the daemon's files in /proc. Only Linux has those.
func (w *world) daemonFile(name string) string {
	var daemon wire.Daemon
	w.check(json.Unmarshal([]byte(w.run("", "lonca", "daemon", "status", "--json")), &daemon))
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", daemon.PID, name))
	return string(content)
}

// daemonWork returns how much processor time the daemon has had.
func (w *world) daemonWork() time.Duration {
	const tick = 10 * time.Millisecond
	fields := strings.Fields(w.daemonFile("stat"))
	if len(fields) == 0 {
		w.Skip("there is no /proc")
	}
	var user, system time.Duration
	_, err := fmt.Sscan(fields[13]+" "+fields[14], &user, &system)
	w.check(err)
	return (user + system) * tick
}

// daemonMemory returns a line of the daemon's status in MiB: VmHWM for its peak, VmRSS for now.
func (w *world) daemonMemory(field string) (mebibytes float64) {
	_, value, _ := strings.Cut(w.daemonFile("status"), field+":")
	_, _ = fmt.Sscan(value, &mebibytes)
	return mebibytes / 1024
}

// diskUse returns the size of the files under dir, in MiB.
func diskUse(dir string) (mebibytes float64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() { // the daemon is at work
			mebibytes += float64(info.Size()) / mebibyte
		}
		return nil
	})
	return mebibytes
}

// noise returns bytes that do not compress.
func noise(seed, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(data)
	return string(data)
}

// table returns lines of text.
func table(seed, size int) string {
	r := rand.New(rand.NewPCG(uint64(seed), 0))
	var text []byte
	for len(text) < size {
		text = fmt.Appendf(text, "%d,item %d,%d.%02d,shelf %d\n",
			len(text), r.IntN(1e6), r.IntN(500), r.IntN(100), seed)
	}
	return string(text[:size])
}

// personWorld has a person's clone "gated" of a repository whose check reads every file.
func personWorld(tb testing.TB, test string) *world {
	w := newWorld(tb)
	w.write("src/start", "here\n")
	w.importSource("verification.test=" + test)
	w.run("", "git", "clone", "-q", "lonca::shop", "gated")
	w.run("gated", "git", "config", "gc.auto", "0")
	return w
}

func (w *world) commitFiles(dir string, files, size int, content func(seed, size int) string) {
	for i := range files {
		w.write(fmt.Sprintf("%s/data/%d/%d.csv", dir, i/500, i), content(i, size))
	}
	w.run(dir, "sh", "-c", "git add -A && git commit -qm Data")
}

// BenchmarkLargePush times a push until it has been tested and has landed, beside the same
// push to a local bare repository, and gives the daemon's peak memory.
func BenchmarkLargePush(b *testing.B) {
	for _, shape := range []struct {
		name        string
		files, size int
		content     func(seed, size int) string
	}{
		{"2x100MiB", 2, 100 * mebibyte, noise},
		{"200x1MiB", 200, mebibyte, noise},
		{"text-2x100MiB", 2, 100 * mebibyte, table},
		{"text-13x15MiB", 13, 200 * mebibyte / 13, table},
		{"text-20000x10KiB", 20_000, 200 * mebibyte / 20_000, table},
	} {
		b.Run(shape.name, func(b *testing.B) {
			w := personWorld(b, "test -d data")
			w.run("", "git", "clone", "-q", "--bare", "src", "bare.git")
			w.commitFiles("gated", shape.files, shape.size, shape.content)
			gated := w.time("gated", "git", "push", "-q", "origin", "HEAD:main")
			b.ReportMetric(w.daemonMemory("VmHWM"), "peak-MiB")
			plain := w.time("gated", "git", "push", "-q", w.path("bare.git"), "HEAD:main")
			compare(b, []time.Duration{gated}, []time.Duration{plain})
		})
	}
}

// BenchmarkLargePushInUse gives the peak memory of a daemon that has landed a project's
// last 100 commits, and so filled its caches, when it is pushed 200 MiB of text.
func BenchmarkLargePushInUse(b *testing.B) {
	w := newWorld(b)
	w.replay(realProject(b, "101"), false)
	w.run("", "lonca", "policy", "set", "secrets.off=false")
	w.commitFiles("me", 13, 200*mebibyte/13, table)
	b.ReportMetric(w.daemonMemory("VmRSS"), "before-MiB")
	w.run("me", "git", "push", "-q", "origin", "HEAD:main")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(w.daemonMemory("VmHWM"), "peak-MiB")
}

// BenchmarkManyFilesOfCode times a push that moves, edits or deletes 10,000 files of code, 200 MiB in all, beside
// the same push to a local bare repository, and gives the peak memory of a daemon that has just started.
func BenchmarkManyFilesOfCode(b *testing.B) {
	w := newWorld(b)
	for i := range 10_000 {
		w.write(fmt.Sprintf("src/old/%d/f%d.go", i/100, i), gatetest.Functions(380, map[int]int{0: i}))
	}
	w.importSource()
	w.run("", "sh", "-ec", "git clone -q -c gc.auto=0 lonca::shop gated; git clone -q --bare src bare.git")
	for _, c := range []struct{ name, script string }{
		{"move", "git mv old new"},
		{"edit", "find new -type f -exec sed -i '1i // A licence.' {} +"},
		{"delete", "git rm -qr new"},
	} {
		b.Run(c.name, func(b *testing.B) {
			w.run("gated", "sh", "-ec", "git pull -q; "+c.script+"; git commit -qam Change")
			w.run("", "sh", "-ec", "lonca daemon stop; lonca daemon start")
			gated := w.time("gated", "git", "push", "-q", "origin", "HEAD:main")
			b.ReportMetric(w.daemonMemory("VmHWM"), "peak-MiB")
			plain := w.time("gated", "git", "push", "-q", w.path("bare.git"), "HEAD:main")
			compare(b, []time.Duration{gated}, []time.Duration{plain})
		})
	}
}

// BenchmarkBesideALargeChange times an agent's hooks and status while a person's change of the most files
// that are allowed is pushed, judged, tested and landed, beside the same calls to an idle daemon.
func BenchmarkBesideALargeChange(b *testing.B) {
	w := personWorld(b, "sleep 5")
	w.agent("ada", "--harness", "claude-code")
	w.commitFiles("gated", 100_000, 40, table)
	measure := func(done func() bool) (times [2][]time.Duration) {
		for i := 0; !done(); i++ {
			times[0] = append(times[0], w.timeProcess("ada", hookCases[0].event(w, i), "lonca-hook"))
			times[1] = append(times[1], w.time("ada", "lonca", "status"))
			time.Sleep(20 * time.Millisecond)
		}
		return times
	}
	start := time.Now()
	idle := measure(func() bool { return time.Since(start) > 3*time.Second })
	var pushed atomic.Bool
	go func() {
		defer pushed.Store(true)
		if out, err := w.command("gated", "git", "push", "-q", "origin", "HEAD:main").CombinedOutput(); err != nil {
			b.Errorf("%v: %s", err, out)
		}
	}()
	busy := measure(pushed.Load)
	b.ReportMetric(0, "ns/op")
	for i, name := range []string{"hook", "status"} {
		slices.Sort(busy[i])
		b.ReportMetric(median(idle[i]).Seconds()*1000, name+"-idle-ms")
		b.ReportMetric(float64(median(busy[i]))/float64(median(idle[i])), name+"-ratio")
		b.ReportMetric(busy[i][len(busy[i])*99/100].Seconds()*1000, name+"-p99-ms")
		b.ReportMetric(slices.Max(busy[i]).Seconds()*1000, name+"-worst-ms")
	}
	b.ReportMetric(w.daemonMemory("VmHWM"), "peak-MiB")
}

// BenchmarkAfterALargePush times status and log while a change of 40 MiB waits, beside the same with a small one.
func BenchmarkAfterALargePush(b *testing.B) {
	var worlds [2]*world
	for i, size := range []int{40 * mebibyte, 40} {
		w := personWorld(b, "true")
		w.commitFiles("gated", 1, size, noise)
		w.run("gated", "git", "push", "-q", "-o", "draft", "origin", "HEAD:work")
		stopDaemon(w.dir)
		w.run("", "lonca", "daemon", "start")
		worlds[i] = w
	}
	for _, command := range []string{"status", "log"} {
		b.Run(command, func(b *testing.B) {
			var large, small []time.Duration
			for range 21 {
				large = append(large, worlds[0].time("", "lonca", command))
				small = append(small, worlds[1].time("", "lonca", command))
			}
			compare(b, large, small)
		})
	}
}

// BenchmarkAbandoned pushes 15 MB that are dense with the scanner's keywords, and gives up while they are
// scanned. It gives the daemon's work from then on, beside its work on such a push that is seen through.
func BenchmarkAbandoned(b *testing.B) {
	w := personWorld(b, "true")
	push := func(agent string) *exec.Cmd {
		w.agent(agent)
		w.commit(agent, agent, agent+strings.Repeat(strings.Repeat("key token secret ", 50)+"\n", 17_500))
		return w.command(agent, "git", "push", "-q")
	}
	through := push("patient")
	before := w.daemonWork()
	w.check(through.Run())
	whole := w.daemonWork() - before
	for _, way := range []string{"interrupt", "revoke", "stop"} {
		b.Run(way, func(b *testing.B) {
			cmd := push(way)
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			before := w.daemonWork()
			w.check(cmd.Start())
			w.eventually(func() bool { return w.daemonWork()-before > whole/5 })
			before = w.daemonWork()
			var rest time.Duration
			switch way {
			case "interrupt":
				w.check(syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
			case "revoke":
				w.run("", "lonca", "session", "revoke", way)
			case "stop":
				rest = w.time("", "lonca", "daemon", "stop")
			}
			if cmd.Wait() == nil {
				b.Fatal("the push has landed")
			}
			if rest == 0 {
				time.Sleep(time.Second)
				rest = w.daemonWork() - before
			}
			compare(b, []time.Duration{rest}, []time.Duration{whole})
		})
	}
}

// commitMany adds the branch "many" to the clone dir, with n commits that each change the same files.
func (w *world) commitMany(dir string, n, files int) {
	var stream bytes.Buffer
	for i := range n {
		fmt.Fprintf(&stream, "commit refs/heads/many\ncommitter Owner <owner@example.com> %d +0000\ndata 1\nm\n", i+1)
		if i == 0 {
			stream.WriteString("from refs/heads/main^0\n")
		}
		for k := range files {
			fmt.Fprintf(&stream, "M 644 inline data/%d/%d\ndata 8\n%08d\n", k/500, k, i*files+k)
		}
	}
	cmd := w.command(dir, "git", "fast-import", "--quiet")
	cmd.Stdin = &stream
	w.check(cmd.Run())
}

// BenchmarkAtTheLimit gives the daemon's peak memory for the largest pushes that land, and its ratio to 512 MiB.
func BenchmarkAtTheLimit(b *testing.B) {
	land := func(b *testing.B, w *world, from string) {
		took := w.time("gated", "git", "push", "-q", "origin", from+":main")
		peak := w.daemonMemory("VmHWM")
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(took.Seconds()*1000, "lonca-ms")
		b.ReportMetric(peak, "peak-MiB")
		b.ReportMetric(peak/512, "ratio")
	}
	b.Run("bytes", func(b *testing.B) {
		w := personWorld(b, "test -d data")
		w.run("gated", "git", "config", "core.compression", "0")
		w.commitFiles("gated", 11, 93*mebibyte, noise)
		land(b, w, "HEAD")
	})
	b.Run("objects", func(b *testing.B) {
		w := personWorld(b, "test -d data")
		w.commitMany("gated", 5, 99_500)
		land(b, w, "many")
	})
}

// BenchmarkRefusal times the refusal of one commit too many, beside a push of them to a local bare repository.
func BenchmarkRefusal(b *testing.B) {
	w := personWorld(b, "true")
	w.run("", "git", "clone", "-q", "--bare", "src", "bare.git")
	w.commitMany("gated", 50_001, 1)
	start := time.Now()
	out, _ := w.command("gated", "git", "push", "origin", "many:main").CombinedOutput()
	refused := time.Since(start)
	if !bytes.Contains(out, []byte("more than 50000 commits")) {
		b.Fatalf("%s", out)
	}
	plain := w.time("gated", "git", "push", "-q", w.path("bare.git"), "many:main")
	compare(b, []time.Duration{refused}, []time.Duration{plain})
}

// BenchmarkReplaced replaces a change that has a file of 4 MiB nine times, and gives what is kept of the ten.
func BenchmarkReplaced(b *testing.B) {
	w := personWorld(b, "true")
	w.agent("ada")
	w.write("ada/large", noise(0, 4*mebibyte))
	w.run("ada", "git", "add", "large")
	for i := range 10 {
		w.commit("ada", "note", fmt.Sprintln(i))
		w.run("ada", "git", "push", "-q", "-o", "draft", "origin", "HEAD:work")
	}
	stopDaemon(w.dir)
	b.ReportMetric(0, "ns/op")
	kept := diskUse(filepath.Join(w.store(), vault.Dir))
	b.ReportMetric(kept, "private-MiB")
	b.ReportMetric(kept/4, "ratio")
}

// BenchmarkLongRun has four agents make 10,000 changes to Go's package net, every other one a draft that
// the next replaces. Ended changes are kept for 20 seconds, so that the run is many times as long as that.
func BenchmarkLongRun(b *testing.B) {
	const agents, changes, laps = 4, 10_000, 5
	w := newWorld(b)
	root, err := exec.Command("go", "env", "GOROOT").Output()
	w.check(err)
	w.check(os.CopyFS(w.path("src"), os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src", "net"))))
	w.importSource("retention.ended_changes=20s")
	files, _ := fs.Glob(os.DirFS(w.path("src")), "http/*.go")
	for i := range agents {
		w.agent(fmt.Sprint("agent", i))
	}
	b.ReportMetric(0, "ns/op")
	var memory, private [laps]float64
	for lap := range laps {
		var all sync.WaitGroup
		for i := range agents {
			all.Go(func() {
				for n := range changes / laps / agents / 2 {
					file := files[n%(len(files)/agents)*agents+i]
					if out, err := w.command(fmt.Sprint("agent", i), "sh", "-ec", draftAndLand, file,
						fmt.Sprint(lap, n)).CombinedOutput(); err != nil {
						b.Errorf("%v: %s", err, out)
						return
					}
				}
			})
		}
		all.Wait()
		memory[lap] = w.daemonMemory("VmRSS")
		private[lap] = diskUse(filepath.Join(w.store(), vault.Dir))
		at := fmt.Sprint("-MiB-at-", (lap+1)*changes/laps)
		b.ReportMetric(memory[lap], "memory"+at)
		b.ReportMetric(private[lap], "private"+at)
		b.ReportMetric(diskUse(w.path("lonca")), "home"+at)
	}
	b.ReportMetric(memory[laps-1]/memory[laps/2], "memory-ratio")
	b.ReportMetric(private[laps-1]/private[laps/2], "private-ratio")
	w.run("", "lonca-audit", "verify", w.store())
}

const draftAndLand = `echo "// Draft $1." >>"$0"; git commit -qm Draft "$0"; git push -q -o draft origin HEAD:main
echo "// Edit $1." >>"$0"; git commit -qm Edit "$0"; git push -q origin HEAD:main
case "$1" in *0) git pull -q ;; esac`
