package merge_test

import (
	"strings"
	"testing"
)

// In each file the first side has the higher version, and the second has written something for its own.
func TestAVersionNeverStandsBesideTheOtherSidesCompanion(t *testing.T) {
	const raised = "«1.3.0¦1.4.0¦1.3.2»"
	was, now := strings.Repeat("a1", 32), strings.Repeat("b2", 32)
	hash := "«" + was + "¦" + was + "¦" + now + "»"
	far := strings.Repeat("# filler\n", 30)
	mustConflict(t, map[string]string{
		"a.rb formula": "class A < Formula\n  url \"https://a.io/a-" + raised + ".tgz\"\n  license \"MIT\"\n" +
			"  sha256 \"" + hash + "\"\nend\n",
		"a.rb revision": "class A < Formula\n  version \"" + raised + "\"\n  license \"MIT\"\n«¦¦  revision 1\n»end\n",
		"WORKSPACE": "http_archive(\n    sha256 = \"" + hash + "\",\n    name = \"a\",\n" +
			"    strip_prefix = \"a-" + raised + "\",\n)\n",
		"CMakeLists.txt": "set(A_VERSION " + raised + ")\n" + far + "  URL_HASH SHA256=" + hash + "\n",
		"a.cmake tag":    "set(A_VERSION " + raised + ")\n" + far + "  GIT_TAG «abc1234¦abc1234¦def5678»\n",
		"ci.yml":         "steps:\n  # v" + raised + "\n  - name: a\n    uses: a/b@" + hash + "\n",
		"a.json integrity": "{\n  \"version\": \"" + raised + "\",\n  \"a\": 1,\n" +
			"  \"integrity\": \"sha512-«AAAA¦AAAA¦BBBB»QmFzZTY0QmFzZTY0==\"\n}\n",
		"a.toml url":   "version = \"" + raised + "\"\n" + far + "from = \"a_«1_3_0¦1_3_0¦1_3_2»\"\n",
		"CITATION.cff": "version: " + raised + "\ntitle: A\ndate-released: «2024-01-02¦2024-01-02¦2024-03-04»\n",
		"a.py later":   "VERSION = '" + raised + "'\nA = 1\nDAY = '«2024.01.02¦2024.02.03¦2024.03.04»'\n",
		"a.h month": "#define VERSION \"" + raised + "\"\n\n" +
			"#define DAY \"«2 May 2024¦2 May 2024¦9 June 2024»\"\n",
		"Gemfile.lock":       "GEM\n    a (" + raised + ")\n      b\n«¦¦      c\n»    d (1.0.0)\n",
		"a.json only raised": "{\n  \"version\": \"«1.3.0¦1.4.0¦1.3.0»\",\n  \"sum\": \"" + hash + "\"\n}\n",
	})
}

func TestTheHigherVersionBringsItsOwnCompanions(t *testing.T) {
	const raised = "«1.3.0¦1.4.0¦1.3.2¦1.4.0»"
	a, b, c := strings.Repeat("a1", 20), strings.Repeat("b2", 20), strings.Repeat("c3", 20)
	mustMerge(t, map[string]string{
		"a.toml its hash": "version = \"" + raised + "\"\nname = \"a\"\nsha1 = \"«" + a + "¦" + b + "¦" + a + "»\"\n",
		"a.toml one day": "version = \"" + raised +
			"\"\nname = \"a\"\nday = «2024-01-02¦2024-03-04¦2024-03-04¦2024-03-04»\n",
		"a.toml twice": "version = \"" + raised + "\"\nurl = \"https://a.io/a-" + raised + ".tgz\"\n",
		"ci.yml": "- uses: a/b@«" + a + "¦" + b + "¦" + c + "¦" + b + "» # v" + raised + "\n- run: a\n" +
			"- uses: c/d@«" + a + " # v2.0.0¦" + a + " # v2.0.0¦" + c + " # v2.1.0»\n",
		"package.json": "{\n  \"a\": \"" + raised +
			"\",\n  \"b\": \"2.0.0\",\n«¦¦  \"c\": \"3.0.0\",\n»  \"d\": \"1\"\n}\n",
	})
}
