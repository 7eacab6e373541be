version: "2"

run:
  timeout: 10m
  build-tags: [live, soak]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [lonca.dev/lonca]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - intrange
    - lll
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    gocritic:
      enabled-checks: [initClause]
    nolintlint:
      require-explanation: true
      require-specific: true
    lll:
      line-length: 120
      tab-width: 4
    # The folders are the layers, in this order. Each imports only itself and those before it.
    depguard:
      rules:
        base:
          list-mode: lax
          files: ["${config-path}/internal/base/**", "!$test"]
          deny: &later [{ pkg: lonca.dev/lonca, desc: it is a later layer; see docs/architecture.md }]
          allow: [
            lonca.dev/lonca/internal/base]
        git:
          list-mode: lax
          files: ["${config-path}/internal/git/**", "!$test"]
          deny: *later
          allow: [
            lonca.dev/lonca/internal/base, lonca.dev/lonca/internal/git]
        oplog:
          list-mode: lax
          files: ["${config-path}/internal/oplog/**", "!$test"]
          deny: *later
          allow: [
            lonca.dev/lonca/internal/base, lonca.dev/lonca/internal/git, lonca.dev/lonca/internal/oplog]
        engine:
          list-mode: lax
          files: ["${config-path}/internal/engine/**", "!$test"]
          deny: *later
          allow: [
            lonca.dev/lonca/internal/base, lonca.dev/lonca/internal/git, lonca.dev/lonca/internal/oplog,
            lonca.dev/lonca/internal/engine]
        policy:
          list-mode: lax
          files: ["${config-path}/policy/**", "!$test"]
          deny: *later
          allow: [
            lonca.dev/lonca/internal/base, lonca.dev/lonca/internal/git, lonca.dev/lonca/internal/oplog,
            lonca.dev/lonca/internal/engine, lonca.dev/lonca/policy]
        sandbox:
          list-mode: lax
          files: ["${config-path}/sandbox/**", "!$test"]
          deny: *later
          allow: [
            lonca.dev/lonca/internal/base, lonca.dev/lonca/internal/git, lonca.dev/lonca/internal/oplog,
            lonca.dev/lonca/internal/engine, lonca.dev/lonca/policy, lonca.dev/lonca/sandbox]
        store:
          list-mode: lax
          files: ["${config-path}/internal/store/**", "!$test"]
          deny: *later
          allow: [
            lonca.dev/lonca/internal/base, lonca.dev/lonca/internal/git, lonca.dev/lonca/internal/oplog,
            lonca.dev/lonca/internal/engine, lonca.dev/lonca/policy, lonca.dev/lonca/sandbox,
            lonca.dev/lonca/internal/store]
        checks:
          list-mode: lax
          files: ["${config-path}/internal/checks/**", "!$test"]
          deny: *later
          allow: [
            lonca.dev/lonca/internal/base, lonca.dev/lonca/internal/git, lonca.dev/lonca/internal/oplog,
            lonca.dev/lonca/internal/engine, lonca.dev/lonca/policy, lonca.dev/lonca/sandbox,
            lonca.dev/lonca/internal/store, lonca.dev/lonca/internal/checks]
        audit:
          list-mode: lax
          files: ["${config-path}/internal/audit/**", "!$test"]
          deny: *later
          allow: [
            lonca.dev/lonca/internal/base, lonca.dev/lonca/internal/git, lonca.dev/lonca/internal/oplog,
            lonca.dev/lonca/internal/engine, lonca.dev/lonca/policy, lonca.dev/lonca/sandbox,
            lonca.dev/lonca/internal/store, lonca.dev/lonca/internal/checks, lonca.dev/lonca/internal/audit]
        wire:
          list-mode: lax
          files: ["${config-path}/internal/wire/**", "!$test"]
          deny: *later
          allow: [
            lonca.dev/lonca/internal/base, lonca.dev/lonca/internal/git, lonca.dev/lonca/internal/oplog,
            lonca.dev/lonca/internal/engine, lonca.dev/lonca/policy, lonca.dev/lonca/sandbox,
            lonca.dev/lonca/internal/store, lonca.dev/lonca/internal/checks, lonca.dev/lonca/internal/audit,
            lonca.dev/lonca/internal/wire]
        harness:
          list-mode: lax
          files: ["${config-path}/internal/harness/**", "!$test"]
          deny: *later
          allow: [
            lonca.dev/lonca/internal/base, lonca.dev/lonca/internal/git, lonca.dev/lonca/internal/oplog,
            lonca.dev/lonca/internal/engine, lonca.dev/lonca/policy, lonca.dev/lonca/sandbox,
            lonca.dev/lonca/internal/store, lonca.dev/lonca/internal/checks, lonca.dev/lonca/internal/audit,
            lonca.dev/lonca/internal/wire, lonca.dev/lonca/internal/harness]
        forge:
          list-mode: lax
          files: ["${config-path}/internal/forge/**", "!$test"]
          deny: *later
          allow: [
            lonca.dev/lonca/internal/base, lonca.dev/lonca/internal/git, lonca.dev/lonca/internal/oplog,
            lonca.dev/lonca/internal/engine, lonca.dev/lonca/policy, lonca.dev/lonca/sandbox,
            lonca.dev/lonca/internal/store, lonca.dev/lonca/internal/checks, lonca.dev/lonca/internal/audit,
            lonca.dev/lonca/internal/wire, lonca.dev/lonca/internal/harness, lonca.dev/lonca/internal/forge]
        daemon:
          list-mode: lax
          files: ["${config-path}/internal/daemon/**", "!$test"]
          deny: *later
          allow: [
            lonca.dev/lonca/internal/base, lonca.dev/lonca/internal/git, lonca.dev/lonca/internal/oplog,
            lonca.dev/lonca/internal/engine, lonca.dev/lonca/policy, lonca.dev/lonca/sandbox,
            lonca.dev/lonca/internal/store, lonca.dev/lonca/internal/checks, lonca.dev/lonca/internal/audit,
            lonca.dev/lonca/internal/wire, lonca.dev/lonca/internal/harness, lonca.dev/lonca/internal/forge,
            lonca.dev/lonca/internal/daemon]
        client:
          list-mode: lax
          files: ["${config-path}/internal/client/**", "!$test"]
          deny: *later
          allow: [
            lonca.dev/lonca/internal/base, lonca.dev/lonca/internal/git, lonca.dev/lonca/internal/oplog,
            lonca.dev/lonca/internal/engine, lonca.dev/lonca/policy, lonca.dev/lonca/sandbox,
            lonca.dev/lonca/internal/store, lonca.dev/lonca/internal/checks, lonca.dev/lonca/internal/audit,
            lonca.dev/lonca/internal/wire, lonca.dev/lonca/internal/harness, lonca.dev/lonca/internal/client]
        cli:
          list-mode: lax
          files: ["${config-path}/internal/cli/**", "!$test"]
          deny: *later
          allow: [
            lonca.dev/lonca/internal/base, lonca.dev/lonca/internal/git, lonca.dev/lonca/internal/oplog,
            lonca.dev/lonca/internal/engine, lonca.dev/lonca/policy, lonca.dev/lonca/sandbox,
            lonca.dev/lonca/internal/store, lonca.dev/lonca/internal/checks, lonca.dev/lonca/internal/audit,
            lonca.dev/lonca/internal/wire, lonca.dev/lonca/internal/harness,
            lonca.dev/lonca/internal/client, lonca.dev/lonca/internal/cli]
        # Only the daemon pays for the forges' clients.
        forge-clients:
          list-mode: lax
          files: ["!${config-path}/internal/forge/**", "!$test"]
          deny:
            - { pkg: github.com/google/go-github, desc: use internal/forge }
            - { pkg: gitlab.com/gitlab-org/api, desc: use internal/forge }
            - { pkg: code.gitea.io/sdk, desc: use internal/forge }
        # Decisions and merges are replayed, so they know no clock, file, network or randomness.
        pure:
          list-mode: strict
          files: ["${config-path}/policy/**", "${config-path}/internal/engine/**", "!**/engine/outline/**", "!$test"]
          allow: [
            bytes, cmp, container/, context, crypto/ed25519, crypto/sha256, embed, encoding/, errors, fmt, hash/, io$,
            io/fs, go/build/constraint, github.com/hashicorp/golang-lru/v2$, lonca.dev/lonca/internal/engine/critical,
            iter, maps, math$, math/bits, net/netip, net/url, path$, reflect, regexp, slices, sort, strconv, strings,
            sync, time, unicode, unsafe, C,
            github.com/cedar-policy/cedar-go, github.com/pelletier/go-toml/v2, github.com/smacker/go-tree-sitter,
            lonca.dev/lonca/internal/base/fault, lonca.dev/lonca/internal/base/glob, lonca.dev/lonca/internal/base/text,
            lonca.dev/lonca/internal/git/object, lonca.dev/lonca/internal/oplog, lonca.dev/lonca/internal/engine/merge,
            lonca.dev/lonca/internal/base/recent, lonca.dev/lonca/internal/engine/symbols, lonca.dev/lonca/policy]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: the pure core takes the time from the entry
        - pattern: ^(oplog\.(NewPayload|TextPayload|NewToken)|ed25519\.GenerateKey)$
          msg: the pure core uses no randomness
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^(policy|internal/engine/(symbols|merge|proposal))/
      - linters: [forbidigo, lll]
        path: _test\.go$
      - linters: [lll]
        source: jsonschema:" # a struct tag cannot be broken

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
