version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - lll
    - misspell
    - noctx
    - unconvert
    - usestdlibvars
  settings:
    lll:
      line-length: 140
      tab-width: 1
    # The layers of docs/architecture.md, from the top. Each rule keeps one layer out of all that lies below it.
    depguard:
      rules:
        testkit:
          files: [$all, "!$test", "!${config-path}/{internal/testkit,bench,e2e}/**"]
          deny:
            - {pkg: github.com/tfhost/tfhost/internal/testkit, desc: it is for tests alone}
        commands:
          files:
            - &layered "${config-path}/{internal,addrs,graph,legacy,stack,statefile,tfproto}/**"
            - "!$test"
            - "!**/internal/{testkit,cli,ui}/**"
          deny:
            - pkg: github.com/tfhost/tfhost/internal/cli
            - pkg: github.com/tfhost/tfhost/internal/ui
            - pkg: github.com/tfhost/tfhost$
        migration:
          files:
            - *layered
            - "!$test"
            - "!**/internal/{testkit,cli,ui,migrate}/**"
          deny:
            - pkg: github.com/tfhost/tfhost/internal/migrate
        transfer:
          files:
            - *layered
            - "!$test"
            - "!**/internal/{testkit,cli,ui,transfer}/**"
          deny:
            - pkg: github.com/tfhost/tfhost/internal/transfer
        suite:
          files:
            - *layered
            - "!$test"
            - "!**/internal/{testkit,cli,ui,suite}/**"
          deny:
            - pkg: github.com/tfhost/tfhost/internal/suite
        operations:
          files:
            - *layered
            - "!$test"
            - "!**/internal/{testkit,cli,ui,migrate,transfer,suite,operation,statetool}/**"
          deny:
            - pkg: github.com/tfhost/tfhost/internal/operation
            - pkg: github.com/tfhost/tfhost/internal/statetool
        states:
          files:
            - *layered
            - "!$test"
            - "!**/internal/{testkit,cli,ui,migrate,transfer,suite,operation,statetool,states}/**"
          deny:
            - pkg: github.com/tfhost/tfhost/internal/states
        project:
          files:
            - *layered
            - "!$test"
            - "!**/internal/{testkit,cli,ui,migrate,transfer,suite,operation,statetool,states,project}/**"
          deny:
            - pkg: github.com/tfhost/tfhost/internal/project
        engine:
          files:
            - *layered
            - "!$test"
            - "!**/internal/{testkit,cli,ui,migrate,transfer,suite,operation,statetool,states,project,engine}/**"
          deny:
            - pkg: github.com/tfhost/tfhost/internal/engine
        services:
          files:
            - *layered
            - "!$test"
            - "!**/internal/{testkit,cli,ui,migrate,transfer,suite,operation,statetool,states,project,engine,backend}/**"
            - "!**/internal/{builtin,encryption,httpclient,install,login,statediff,stateops,upgrade}/**"
          deny:
            - pkg: github.com/tfhost/tfhost/internal/backend
            - pkg: github.com/tfhost/tfhost/internal/builtin
            - pkg: github.com/tfhost/tfhost/internal/encryption
            - pkg: github.com/tfhost/tfhost/internal/httpclient
            - pkg: github.com/tfhost/tfhost/internal/install
            - pkg: github.com/tfhost/tfhost/internal/login
            - pkg: github.com/tfhost/tfhost/internal/statediff
            - pkg: github.com/tfhost/tfhost/internal/stateops
            - pkg: github.com/tfhost/tfhost/internal/upgrade
        plans:
          files:
            - *layered
            - "!$test"
            - "!**/internal/{testkit,cli,ui,migrate,transfer,suite,operation,statetool,states,project,engine,backend}/**"
            - "!**/internal/{builtin,encryption,httpclient,install,login,statediff,stateops,upgrade,plan,policy}/**"
          deny:
            - pkg: github.com/tfhost/tfhost/internal/plan
            - pkg: github.com/tfhost/tfhost/internal/policy
        language:
          files:
            - *layered
            - "!$test"
            - "!**/internal/{testkit,cli,ui,migrate,transfer,suite,operation,statetool,states,project,engine,backend}/**"
            - "!**/internal/{builtin,encryption,httpclient,install,login,statediff,stateops,upgrade,plan,policy,config,eval,format,providers,rules,mock}/**"
          deny:
            - pkg: github.com/tfhost/tfhost/internal/config
            - pkg: github.com/tfhost/tfhost/internal/eval
            - pkg: github.com/tfhost/tfhost/internal/format
            - pkg: github.com/tfhost/tfhost/internal/mock
            - pkg: github.com/tfhost/tfhost/internal/providers
            - pkg: github.com/tfhost/tfhost/internal/rules
        graph:
          files: ["${config-path}/{addrs,graph}/**", "!$test"]
          list-mode: lax
          allow: [github.com/tfhost/tfhost/addrs]
          deny:
            - {pkg: github.com/tfhost/tfhost, desc: addresses and graphs know no provider and no disk}
  exclusions:
    generated: lax
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
