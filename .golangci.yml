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
            - hash/maphash$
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
            - unsafe$
            - github.com/allot-scheduler/allot/internal/core/
            - github.com/allot-scheduler/allot/internal/resource$
        # Within the core, imports run down this list.
        preempt-and-backlog:
          files: ["**/internal/core/preempt/*", "**/internal/core/backlog/*", "!$test"]
          deny:
            - pkg: github.com/allot-scheduler/allot/internal/core/backlog
            - pkg: github.com/allot-scheduler/allot/internal/core/preempt
        place:
          files: ["**/internal/core/place/*", "!$test"]
          deny:
            - pkg: github.com/allot-scheduler/allot/internal/core/preempt
            - pkg: github.com/allot-scheduler/allot/internal/core/backlog
        ledger:
          files: ["**/internal/core/ledger/*", "!$test"]
          deny:
            - pkg: github.com/allot-scheduler/allot/internal/core/preempt
            - pkg: github.com/allot-scheduler/allot/internal/core/backlog
            - pkg: github.com/allot-scheduler/allot/internal/core/place
        queue:
          list-mode: strict
          files: ["**/internal/core/queue/*", "!$test"]
          allow:
            - $gostd
            - github.com/allot-scheduler/allot/internal/core/node$
            - github.com/allot-scheduler/allot/internal/core/order$
            - github.com/allot-scheduler/allot/internal/core/prefetch$
            - github.com/allot-scheduler/allot/internal/core/reason$
            - github.com/allot-scheduler/allot/internal/resource$
        node:
          list-mode: strict
          files: ["**/internal/core/node/*", "!$test"]
          allow:
            - $gostd
            - github.com/allot-scheduler/allot/internal/core/order$
            - github.com/allot-scheduler/allot/internal/core/prefetch$
            - github.com/allot-scheduler/allot/internal/resource$
        leaves:
          list-mode: strict
          files: ["**/internal/core/order/*", "**/internal/core/reason/*", "**/internal/core/prefetch/*", "!$test"]
          allow:
            - $gostd
            - github.com/allot-scheduler/allot/internal/core/prefetch$
            - github.com/allot-scheduler/allot/internal/resource$
        api:
          files: ["**/internal/api/*", "!$test"]
          deny:
            - pkg: github.com/allot-scheduler/allot/internal/scheduler
  exclusions:
    rules:
      - linters: [forbidigo]
        path-except: internal/core/
      - linters: [gocritic] # The core still hides side effects in conditions.
        path: ^internal/core/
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
