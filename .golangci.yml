version: "2"
run:
  build-tags: [e2e, browser]
  timeout: 20m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - gosec
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: var-naming
        - name: indent-error-flow
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
    gocritic:
      disable-all: true
      enabled-checks: [initClause, ruleguard]
      settings:
        ruleguard:
          rules: ${base-path}/internal/lint/rules.go
          failOn: all
    gosec:
      # Commands and files that a user or a test names are the point of a CLI.
      excludes: [G204, G304, G702, G703]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|NewTimer|NewTicker|Tick)$
          msg: the core has no clock
    depguard:
      rules:
        core:
          list-mode: strict
          files: ["**/internal/core/**", "**/internal/resource/**", "!$test"]
          allow:
            - cmp$
            - container/heap$
            - encoding/binary$
            - errors$
            - fmt$
            - iter$
            - maps$
            - math$
            - math/bits$
            - regexp$
            - slices$
            - strconv$
            - strings$
            - time$
            - unique$
            - github.com/allot-scheduler/allot/internal/calendar$
            - github.com/allot-scheduler/allot/internal/core/
            - github.com/allot-scheduler/allot/internal/resource$
        api:
          files: ["**/internal/api/*", "!$test"]
          deny:
            - pkg: github.com/allot-scheduler/allot/internal/scheduler
  exclusions:
    rules:
      - linters: [forbidigo]
        path-except: internal/core/
      - linters: [gosec, misspell] # Tests misspell keys on purpose.
        path: (_test\.go|^e2e/)
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/allot-scheduler/allot]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
